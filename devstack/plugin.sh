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
            ;;
        "stack post-config")
            echo_summary "Putting crossfill in the place of nova-scheduler"
            configure_crossfill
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
