find /data -type f -size +1M | sort > large.txt
