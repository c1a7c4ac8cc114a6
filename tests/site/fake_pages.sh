# Shell functions that replace gh, curl and sleep. Their state is in files in the working directory.
sleep() { :; }

get_field() { printf '%s\n' "${@:2}" | sed -n "s/^$1=//p"; }

gh() {
  case "$*" in
    */git/trees*) git hash-object --stdin ;;
    */git/commits*) echo "$*" | git hash-object --stdin ;;
    */git/refs/*) [ -f ref ] && get_field sha "$@" >ref ;;
    */git/refs\ *) [ ! -f ref ] && get_field sha "$@" >ref ;;
    */pages/deployments/*) echo "${DEPLOYMENT_STATUS:-succeed}" ;;
    */pages/deployments\ *)
      commit=$(get_field pages_build_version "$@")
      # Pages refuses a version that is not a commit of the repository, and skips one that it has deployed.
      [ "$commit" = "$(cat ref)" ] && [ "$(get_field oidc_token "$@")" = token ] || return 1
      [ -f "deployed-$commit" ] || printf %s "$BUILD_ID" | tee live >"deployed-$commit"
      ;;
    */pages) echo '{"html_url": "https://example.invalid/repo/", "public": true}' ;;
    *) return 1 ;;
  esac
}

curl() {
  case "${*: -1}" in
    oidc) echo '{"value": "token"}' ;;
    https://example.invalid/repo/assets/build-id.txt) cat live ;;
    *) return 22 ;;
  esac
}
