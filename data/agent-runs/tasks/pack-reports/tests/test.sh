tar tzf reports-final.tgz
