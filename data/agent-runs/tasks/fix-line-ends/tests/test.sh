! grep -q $'\r' notes.txt
