git -C /repo reset --soft HEAD~1
