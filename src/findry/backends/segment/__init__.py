"""What is a segment, and how is it searched? Both backends build, plan and score with this code."""
