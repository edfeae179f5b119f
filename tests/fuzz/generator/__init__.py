"""Random Java programs. The same seed always gives the same one."""
