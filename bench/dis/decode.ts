// Decodes the same datagrams with reckon-mesh/dis and with open-dis: npx tsx bench/dis/decode.ts
import openDis from 'open-dis'
import { createEntityState, decodeEntityStates, encodeEntityState } from 'reckon-mesh/dis'

const DATAGRAMS = 1000
const PASSES = 100
const ROUNDS = 7

function createDatagrams(recordCount: number): Uint8Array[] {
  return Array.from({ length: DATAGRAMS }, (_, index) =>
    encodeEntityState(
      createEntityState({
        protocolVersion: 6,
        entityId: { site: 1, application: 2, entity: index + 1 },
        location: { x: 3_980_581.5 + index, y: -111.25, z: 4_966_824.75 },
        velocity: { x: Math.sin(index), y: Math.cos(index), z: 0.1 },
        orientation: { psi: index / 500, theta: 0.1, phi: -0.2 },
        marking: `Vehicle ${index}`,
        variableRecords: Array.from({ length: recordCount }, () => new Array(16).fill(1)),
      }),
    ),
  )
}

/** Processor time for one PDU. The results are kept, so that the compiler cannot skip making them. */
function nanosecondsPerPdu(datagrams: Uint8Array[], decode: (datagram: Uint8Array) => unknown): number {
  const started = process.cpuUsage()
  let results: unknown[] = []
  for (let pass = 0; pass < PASSES; pass++) results = datagrams.map((datagram) => decode(datagram))
  const { user, system } = process.cpuUsage(started)
  if (!results.every(Boolean)) throw new Error('a datagram was not decoded')
  return ((user + system) * 1000) / (PASSES * datagrams.length)
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN
}

const factory = new openDis.PduFactory()
console.log('| Variable records | reckon-mesh/dis | open-dis | Ratio |\n|---|---|---|---|')
for (const recordCount of [0, 2, 8]) {
  const datagrams = createDatagrams(recordCount)
  const rounds = Array.from({ length: ROUNDS }, () => ({
    ours: nanosecondsPerPdu(datagrams, (datagram) => decodeEntityStates(datagram)[0]),
    theirs: nanosecondsPerPdu(datagrams, (datagram) => factory.createPdu(datagram.buffer as ArrayBuffer)),
  }))
  const ours = median(rounds.map((round) => round.ours))
  const theirs = median(rounds.map((round) => round.theirs))
  console.log(
    `| ${recordCount} | ${ours.toFixed(0)} ns | ${theirs.toFixed(0)} ns | ${(theirs / ours).toFixed(1)}× |`,
  )
}
