"""Ask a model to continue scenes, read its answers, and judge them rung by rung."""
