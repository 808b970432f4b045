"""The study of whether the cheap rungs predict planning. PLAN.md says what was fixed beforehand."""
