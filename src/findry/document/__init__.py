"""What is a document? Its fields, their roles, its JSON form and its audience."""
