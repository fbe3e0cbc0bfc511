[ "$(stat -c %a /etc/app/key)" = 600 ]
