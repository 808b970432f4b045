"""The workbench: free bodies in three dimensions, and an arm with a parallel gripper."""
