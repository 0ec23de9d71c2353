"""Runbooks: scripts with parameters, which anyone can run by name with no model."""
