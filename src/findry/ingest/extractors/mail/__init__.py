"""E-mail, in the Internet's format and in Outlook's."""
