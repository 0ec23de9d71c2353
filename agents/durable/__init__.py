"""What lets work outlive its process: DBOS, its steps, and replicas."""
