unset ytics
unset grid
set border 1
