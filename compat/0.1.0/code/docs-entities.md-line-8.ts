import { joinRoom, ReckonError } from 'reckon-mesh'

try {
  const room = await joinRoom({ url: 'http://localhost:8080', room: 'yard', name: 'Ada' })
  room.on('join', (peer) => console.log('joined', peer.id))
  room.on('link', (peer) => console.log(peer.name, peer.link, peer.linkReason))
} catch (error) {
  if (error instanceof ReckonError) console.log(error.code, error.message) // room-full, wrong-password, …
}
