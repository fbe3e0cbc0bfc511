[ "$(cat count.txt)" = 14 ]
