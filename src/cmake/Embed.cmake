# Run as a script: writes the text of INPUT to OUTPUT as a C++ string literal.
file(READ ${INPUT} text)
file(WRITE ${OUTPUT} "R\"fusevec(${text})fusevec\"\n")
