"""The renderers: a ray caster for the CPU, and MuJoCo's own OpenGL renderer."""
