// In dist/ this is `#socket.io-client`, which package.json maps: Node gets the package, and a browser gets
// the build of it from scripts/dependencies, which has the WebSocket transport alone.
export { Manager } from 'socket.io-client'
