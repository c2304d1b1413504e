import { decodeEntityStates, encodeEntityState, geodeticFromLocation, LocalFrame } from 'reckon-mesh/dis'

declare const datagram: Uint8Array

for (const pdu of decodeEntityStates(datagram, (reason) => console.log('skipped:', reason))) {
  const frame = new LocalFrame(geodeticFromLocation(pdu.location))
  const motion = frame.toLocal(pdu) // as entity.move takes it
  motion.position.y += 100
  const raised: Uint8Array = encodeEntityState({ ...pdu, ...frame.toDis(motion, pdu.algorithm) })
  console.log(pdu.marking, raised.length)
}
