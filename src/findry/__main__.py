from findry.cli import program

program()
