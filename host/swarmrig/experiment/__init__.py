"""What the user asks for: the file, its checks, and the plan that engines carry out."""
