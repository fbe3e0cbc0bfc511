umask 077 && rm /etc/app/key && openssl rand -hex 32 > /etc/app/key
