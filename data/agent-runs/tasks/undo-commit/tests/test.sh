! git -C /repo diff --cached --quiet
