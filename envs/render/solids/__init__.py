"""A ray caster for solids in any pose, which redraws only what has moved. It needs no OpenGL."""
