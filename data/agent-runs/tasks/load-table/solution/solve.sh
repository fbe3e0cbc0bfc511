psql shop -c '\copy users from users.csv csv header'
