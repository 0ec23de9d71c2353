"""The databases that the config names, each as a toolset."""
