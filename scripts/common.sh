# shellcheck shell=bash
# Finds and installs what the scripts need. Source it from the top of the repository.

target_dir=${CARGO_TARGET_DIR:-target}
[[ $target_dir == /* ]] || target_dir=$PWD/$target_dir
# shellcheck disable=SC2034 # The scripts that source this file use it.
venv=$target_dir/venv
# Slurm's and munge's daemons are in sbin, and a new rustup is not yet on this shell's path.
export PATH=$PATH:/usr/sbin:/sbin:$HOME/.cargo/bin

# Prints the Debian package of each missing PROGRAM:PACKAGE.
missing_packages() {
    local pair
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || echo "${pair##*:}"
    done | sort -u
}

# Fails where there is no apt, or no way to become root.
apt_install() {
    local as_root=()
    command -v apt-get >/dev/null || return 1
    if ((EUID != 0)); then
        command -v sudo >/dev/null || return 1
        sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; } || return 1
        as_root=(sudo)
    fi
    echo "Installing $*" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=300 install -qq --no-install-recommends "$@" >/dev/null
}

# Succeeds once every PROGRAM:PACKAGE is there.
try_programs() {
    local packages
    mapfile -t packages < <(missing_packages "$@")
    ((${#packages[@]} == 0)) || apt_install "${packages[@]}"
}

need_programs() {
    try_programs "$@" && return
    local pair
    echo "These programs are missing, and cannot be installed from here:" >&2
    for pair in "$@"; do
        command -v "${pair%%:*}" >/dev/null || echo "  ${pair%%:*} (Debian's package: ${pair##*:})" >&2
    done
    exit 5
}

need_rust() {
    if ! command -v cargo >/dev/null; then
        echo "Rust is missing. Install it with rustup, which needs no root: https://rustup.rs" >&2
        exit 5
    fi
    need_programs cc:build-essential
}

# Keeps the packages of the file REQUIREMENTS in the environment FOLDER.
need_python_packages() {
    local requirements=$1 folder=$2
    need_programs python3:python3
    cmp -s "$requirements" "$folder/requirements.txt" && return
    if ! python3 -c 'import ensurepip' 2>/dev/null && ! apt_install python3-venv; then
        echo "Python's ensurepip module is missing (Debian's package: python3-venv)." >&2
        exit 5
    fi
    echo "Installing the packages of $requirements in $folder" >&2
    python3 -m venv --clear "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
    cp "$requirements" "$folder/requirements.txt"
}

# Unpacks each Debian PACKAGE into FOLDER, which needs no root.
unpack_packages() {
    local folder=$1 package
    shift
    [[ -e $folder/unpacked ]] && return
    echo "Unpacking $* in $folder" >&2
    mkdir -p "$folder"
    download() { (cd "$folder" && apt-get download -qq -o APT::Sandbox::User=root "$@"); }
    download "$@" 2>/dev/null || { apt-get update -qq >&2 || true; download "$@"; }
    for package in "$folder"/*.deb; do
        dpkg-deb --extract "$package" "$folder"
        rm "$package"
    done
    touch "$folder/unpacked"
}

can_run_grid_engine() {
    ((EUID == 0)) && command -v apt-get >/dev/null && unshare --net --uts --mount --pid --fork true 2>/dev/null
}

# Unpacks Debian's Grid Engine into FOLDER. Installing it would start its daemons and a mail server.
need_grid_engine() {
    if ! dpkg-query --show --showformat '${db:Status-Status}' libjemalloc2 2>/dev/null | grep -qx installed; then
        # Its other libraries come with Slurm.
        apt_install libjemalloc2
    fi
    unpack_packages "$1" gridengine-{common,client,master,exec}
}

# Succeeds once PROGRAM:PACKAGE is on the search path. If it is missing, conda-forge's goes in FOLDER.
try_conda_program() {
    local program=${1%%:*} package=${1##*:} folder=$2
    PATH=$PATH:$folder
    command -v "$program" >/dev/null && return
    command -v micromamba >/dev/null || return 1
    echo "Installing $package in $folder" >&2
    micromamba create --quiet --yes --prefix "$folder/conda" --channel conda-forge "$package" >&2 || exit 5
    ln -sf "conda/bin/$program" "$folder/$program"
}

# Puts the servers for a remote cache in FOLDER, unless they are on the search path. nginx is only unpacked, since
# installing it would start it on every address. MinIO is conda-forge's, and is left out where micromamba is missing.
need_cache_servers() {
    mkdir -p "$1"
    PATH=$PATH:$1
    if ! command -v nginx >/dev/null; then
        command -v apt-get >/dev/null || need_programs nginx:nginx
        unpack_packages "$1/debian" nginx
        ln -sf debian/usr/sbin/nginx "$1/nginx"
    fi
    try_conda_program minio:minio-server "$1" || true
}

# Fills FOLDER with links to each PROGRAM that exists and to the programs of a minimal Debian, and prints its path.
# Where there is no dpkg to name those, prints the whole search path instead.
path_with_only() {
    local folder=$1 essential file program
    shift
    if ! command -v dpkg-query >/dev/null; then
        echo "$PATH"
        return
    fi
    local -A wanted=()
    mapfile -t essential < <(dpkg-query --show --showformat '${Essential} ${binary:Package}\n' | sed -n 's/^yes //p')
    # Debian always has an awk and a which, under names that no package lists.
    for file in $(dpkg-query --listfiles "${essential[@]}" | grep -E '^(/usr)?/s?bin/.') /usr/bin/{awk,which}; do
        wanted[${file##*/}]=$file
    done
    for program in "$@"; do
        if file=$(type -P "$program"); then
            wanted[$program]=$file
        fi
    done
    rm -rf "$folder"
    mkdir -p "$folder"
    ln -s "${wanted[@]}" "$folder"
    echo "$folder"
}
