format: jb-book
root: book/welcome
