# shellcheck shell=bash
# DevStack sources this at each phase. n-sch stays enabled, and a systemd drop-in
# changes its command, so DevStack starts, checks and stops crossfill as its own.

if is_service_enabled n-sch; then
    CROSSFILL_DIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
    # shellcheck source-path=SCRIPTDIR source=lib/crossfill
    source "$CROSSFILL_DIR/devstack/lib/crossfill"

    case "$1 ${2:-}" in
        "stack pre-install")
            check_crossfill_settings
            ;;
        "stack install")
            echo_summary "Installing crossfill"
            install_crossfill
            # nova.conf is there by now. In post-config a background job is editing
            # it, and iniset rewrites the whole file, so lines would be lost.
            configure_crossfill
            ;;
        "stack post-config")
            echo_summary "Putting crossfill in the place of nova-scheduler"
            write_crossfill_drop_in
            # That job would also race with local.conf's post-config sections, which come next.
            async_wait configure_neutron_nova
            ;;
        "unstack "*)
            remove_crossfill_drop_in
            ;;
        "clean "*)
            remove_crossfill_drop_in
            cleanup_crossfill
            ;;
    esac
fi
