# Finds or installs the browser, PostgreSQL, PgBouncer and the other tools that the tests need. Sourced by e2e/check.

install_packages() {
  local apt=(apt-get)
  [ "$(id -u)" = 0 ] || apt=(sudo -n apt-get)
  local install=(install -y -qq --no-install-recommends "$@")

  # dpkg lists every package on standard output even with -qq. Errors go to standard error, and are still shown.
  if ! { "${apt[@]}" update -qq && DEBIAN_FRONTEND=noninteractive "${apt[@]}" "${install[@]}" >/dev/null; }; then
    echo "The tests need $*, which apt-get could not install. Install it and run this again." >&2
    exit 1
  fi
}

need_browser() {
  local name
  for name in "${AUTOPILOT_TEST_BROWSER:-}" chromium chromium-browser google-chrome; do
    command -v "$name" >/dev/null && return
  done
  install_packages chromium fonts-dejavu-core
}

# Installing Debian's PostgreSQL or PgBouncer would need root, and would start a service that outlives the tests. So they are only
# unpacked. That is outside the home folder, because under root they run as nobody.
unpacked=${AUTOPILOT_TEST_UNPACKED:-/var/tmp/autopilot-tools-$(id -u)}

# unpack_package NAME unpacks a package, and whatever it needs that the system lacks, into $unpacked/NAME.
unpack_package() {
  (umask 022 && mkdir -p "$unpacked")
  if [ ! -O "$unpacked" ]; then
    echo "$unpacked belongs to someone else. Name another folder in AUTOPILOT_TEST_UNPACKED." >&2
    exit 1
  fi

  local work deb
  work=$(mktemp -d "$unpacked/work.XXXXXX")
  chmod 755 "$work"
  mkdir -p "$work/lists/partial" "$work/archives/partial"
  local apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Debug::NoLocking=true)
  if ! { "${apt[@]}" update && "${apt[@]}" install -y --download-only --no-install-recommends "$1" >/dev/null; }; then
    rm -rf "$work"
    echo "The tests need $1, which apt-get could not download. Install it and run this again." >&2
    exit 1
  fi
  for deb in "$work"/archives/*.deb; do
    dpkg-deb --extract "$deb" "$work/root"
  done
  rm -rf "${unpacked:?}/$1"
  mv "$work/root" "$unpacked/$1"
  rm -rf "$work"
}

# find_program PACKAGE PATTERN sets $program to the newest match on PATH, in the system or among what was unpacked.
find_program() {
  program=$(command -v "${2##*/}" || compgen -G "$2" | sort -V | tail -n 1) || true
  [ -z "$program" ] || return 0

  [ -O "$unpacked" ] || return 1
  program=$(compgen -G "$unpacked/$1$2" | sort -V | tail -n 1) || true
  [ -n "$program" ] || return 1
  local libraries
  for libraries in "$unpacked/$1"{,/usr}/lib/*-linux-gnu*; do
    [ ! -d "$libraries" ] || export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries
  done
}

# The failover tests start servers of their own, from the folder that this exports.
find_postgres() {
  find_program postgresql '/usr/lib/postgresql/*/bin/initdb' || return 1
  program=$(readlink -f "$program")
  export AUTOPILOT_TEST_POSTGRES_BIN=${program%/*}
}

need_postgres() {
  find_postgres || { unpack_package postgresql && find_postgres; }
}

# Each test that needs a pooler starts its own.
find_pgbouncer() {
  find_program pgbouncer /usr/sbin/pgbouncer && export AUTOPILOT_TEST_PGBOUNCER=$program
}

need_pgbouncer() {
  find_pgbouncer || { unpack_package pgbouncer && find_pgbouncer; }
}

# PostgreSQL refuses to run as root.
as_postgres() {
  local as=()
  [ "$(id -u)" != 0 ] || as=(runuser -u nobody --)
  (cd "$postgres_dir" && ${as[@]+"${as[@]}"} "$AUTOPILOT_TEST_POSTGRES_BIN/$1" "${@:2}")
}

free_port() {
  node -e "
    const server = require('net').createServer().listen(0, '127.0.0.1', () => {
      console.log(String(server.address().port));
      server.close();
    })"
}

start_postgres() {
  local port
  port=$(free_port)
  postgres_dir=$(mktemp -d /tmp/autopilot-postgres.XXXXXX)
  [ "$(id -u)" != 0 ] || chown nobody "$postgres_dir"
  as_postgres initdb --auth trust --username postgres --encoding UTF8 --locale C --no-sync --pgdata data >/dev/null
  as_postgres pg_ctl --pgdata data --log log --wait -o "-h 127.0.0.1 -p $port -k $postgres_dir -c fsync=off -c max_connections=300" start
  export AUTOPILOT_TEST_POSTGRES="postgres://postgres@127.0.0.1:$port/postgres"
}

stop_postgres() {
  as_postgres pg_ctl --pgdata data --mode immediate stop >/dev/null || true
  rm -rf "$postgres_dir"
}

# need_python_tools puts the Python client's tools on PATH. They are installed once for each list of versions.
need_python_tools() {
  local tools=(ruff==0.16.9 mypy==2.3.0 pytest==9.1.1 hatchling==1.32.4)
  local build_version=1.6.1
  local dir
  dir=${XDG_CACHE_HOME:-$HOME/.cache}/autopilot/python-tools-$(echo "${tools[*]} $build_version" | cksum | cut -d' ' -f1)

  if [ ! -e "$dir/installed" ]; then
    rm -rf "$dir"
    mkdir -p "$(dirname "$dir")"
    if command -v micromamba >/dev/null; then
      micromamba create -q -y -p "$dir" --override-channels -c conda-forge python=3.11 pip "${tools[@]}" "python-build==$build_version"
    else
      python3 -m venv "$dir"
      "$dir/bin/pip" install -q "${tools[@]}" "build==$build_version"
    fi
    touch "$dir/installed"
  fi
  export PATH="$dir/bin:$PATH"
}

# need_github_description installs GitHub's OpenAPI description, which the stand-in for GitHub is checked against.
# Its package unpacks to 400 MB, so only the one file is kept.
need_github_description() {
  local version=24.0.0
  local member=package/generated/api.github.com.json
  local file=${XDG_CACHE_HOME:-$HOME/.cache}/autopilot/github-openapi-$version.json

  if [ ! -e "$file" ]; then
    mkdir -p "$(dirname "$file")"
    (cd "$scratch" && tar -xzf "$(npm pack --silent "@octokit/openapi@$version")" "$member")
    mv "$scratch/$member" "$file.$$"
    mv "$file.$$" "$file"
  fi
  export AUTOPILOT_TEST_GITHUB_OPENAPI=$file
}

# need_actionlint builds the linter for GitHub's workflows, which the docs' examples and converted workflows must pass.
need_actionlint() {
  GOBIN=$scratch go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
  export AUTOPILOT_TEST_ACTIONLINT=$scratch/actionlint
}
