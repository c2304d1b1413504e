import { expect, test } from 'vitest'
import { stage } from '../../sim/scenarios/testing/stage.js'
import { coreOf } from '../core-of.js'
import { Topic } from '../mesh/service.js'
import { describeChanges } from './changes.js'
import { Probe } from './probe.js'

test('an inspector says which player changed what, and obeys no spectator', () => {
  const { sim, rooms } = stage(1)
  const [ada, fan] = [sim.join({ name: 'Ada' }), sim.join({ role: 'spectator' })]
  sim.run(2000)
  const [own, adas, fans] = [rooms[0], ada, fan].map((room) => new Probe(room, coreOf(room), false))
  adas.settings.change({ threshold: 0.25, conditioner: { delayMs: 80, loss: 0.05 } })
  fans.settings.change({ threshold: 4 })
  const choices = [{ name: 'conditioner', value: { loss: 0.5 }, turn: 99, by: ada.id }]
  coreOf(fan).mesh.send(rooms[0].id, Topic.inspector, { type: 'news', choices })
  sim.run(3000)
  expect(rooms[0].settings).toMatchObject({ threshold: 0.25, conditioner: { loss: 0.05 } })
  expect([fan.threshold, fans.settings.scope]).toEqual([4, 'node'])
  expect(describeChanges(own)).toBe(
    'Ada set the error threshold to 25 cm. Ada set the link conditioner to 80 ± 0 ms and 5% loss.',
  )
  own.settings.change({ conditioner: undefined })
  expect(describeChanges(own)).toBe('Ada set the error threshold to 25 cm.')
})
