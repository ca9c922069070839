"""The forces on one body: its axes, its lever arms and its second-law equations."""
