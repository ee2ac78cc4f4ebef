# Prints what this process was started with and Node.js is about to change, for src/inherited.ts.
# Each executable reads this in a subshell, as $self, and then becomes Node.js.

for path in /dev/fd/*; do
  # Three are the shell's own: those of the two scripts, and that of this listing, which is closed by now.
  [ "$path" -ef "$0" ] || [ "$path" -ef "$self" ] || ! [ -e "$path" ] && continue
  [ "${path##*/}" -le 2 ] || echo "descriptor ${path##*/}"
done
[ "$(ulimit -S -n)" = "$(ulimit -H -n)" ] || echo "files $(ulimit -S -n)"
grep '^SigIgn:' /proc/self/status

[ -r /proc/$$/environ ] || exit

# Node.js opens /dev/null for a closed stream. Just now its place may hold the pipe that takes this output.
for stream in 0 1 2; do
  [ /proc/$$/fd/$stream -ef /dev/fd/1 ] || ! [ -e /proc/$$/fd/$stream ] && echo "closed $stream"
done

# The shell is no more innocent: it sets some variables, and dash drops those whose names it cannot use.
changed=$(LC_ALL=C grep -azE '^(PWD=|OLDPWD=|IFS=|PS[12]=|[0-9]|[^=]*[^A-Za-z0-9_=])' /proc/$$/environ | base64 -w 0)
# Linux allows a variable 128 KiB.
[ ${#changed} -gt 120000 ] || echo "variables $changed"
