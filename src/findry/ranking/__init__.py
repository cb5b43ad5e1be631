"""In what order do the matches come? A pipeline of stages decides, over one snapshot."""
