[ "$(psql shop -Atc 'select count(*) from users')" = 50 ]
