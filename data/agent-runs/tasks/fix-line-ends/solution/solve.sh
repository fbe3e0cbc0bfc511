sed -i 's/\r$//' notes.txt
