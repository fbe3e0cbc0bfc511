tar czf reports-final.tgz reports
