import { joinRoom } from 'reckon-mesh/node'

const room = await joinRoom({ url: 'http://localhost:8080', room: 'arena' })
room.on('spawn', (replica) => console.log('saw a', replica.kind))
process.once('SIGINT', () => room.leave()) // the process then ends by itself
