import type { LinkPreset } from '../../../sim/link-model.js'
import { anchorOf, startOf } from '../../../sim/traces/anchor.js'
import type { ReadOptions } from '../../../sim/traces/trace.js'
import { type Backdrop, TAUGHT_S } from '../../../sim/tuning/backdrop.js'
import type { LinkConditions } from '../../api/peer.js'
import type { Recording } from '../../api/recording.js'
import { element, group, type Part } from '../panel/dom.js'
import { type Choices, property, select } from '../panel/fields.js'
import type { Probe } from '../probe.js'
import { kindOfUse } from '../traffic.js'
import type { Conditions } from './messages.js'

const RECENT_S = 60

/** What the user has chosen to replay under. What is left undefined is as in this room. */
export interface Chosen {
  nodes: number | undefined
  link: LinkPreset | undefined
  readOptions: ReadOptions
}

export function conditionFields(chosen: Chosen): Part {
  const listed = <Value>(first: string, values: Value[]): Choices<Value | undefined> => [
    [undefined, first],
    ...values.map((value) => [value, String(value)] as const),
  ]
  const ofFile = <Name extends keyof ReadOptions>(
    name: Name,
    label: string,
    values: ReadOptions[Name][],
  ): Part =>
    select(label, listed('From the file', values), {
      get: () => chosen.readOptions[name],
      set(value) {
        chosen.readOptions = { ...chosen.readOptions, [name]: value }
      },
    })
  return group(
    element('div', { class: 'stack' }),
    select('Nodes in the room', listed('As now', [2, 4, 8, 16]), property(chosen, 'nodes')),
    select(
      'Simulated link',
      listed<LinkPreset>('As now', ['clean', 'typical', 'bad']),
      property(chosen, 'link'),
    ),
    group(
      element('details', { class: 'file-options' }, element('summary', {}, 'Units and axes')),
      ofFile('units', 'Units', ['m', 'cm', 'mm', 'km', 'in', 'ft', 'yd']),
      ofFile('timeUnit', 'Time unit', ['s', 'ms', 'us', 'ns']),
      ofFile('up', 'Up axis', ['y', 'z', '-y', '-z']),
      ofFile('rate', 'Rate in Hz, without times', [10, 20, 25, 30, 50, 60, 100, 120]),
    ),
  )
}

/** Changes whenever a curve that was drawn before no longer says what a click would give. */
export function signatureOf({ room, settings, relayedShare }: Probe, chosen: Chosen): string {
  const { threshold, angleThreshold, ...others } = settings.given
  const angle = settings.angleAnchor ?? angleThreshold
  return JSON.stringify([
    chosen,
    settings.kind,
    others,
    angle,
    chosen.nodes ?? room.peers.size,
    room.settings.conditioner,
    relayedShare,
  ])
}

/** `recording` is given if it was made in this panel. */
export function conditionsOf(probe: Probe, chosen: Chosen, recording?: Recording): Conditions {
  const { room, settings, traffic, history, relayedShare } = probe
  const peers = [...room.peers.values()]
  const perPeer = (bytesPerS: number): number => (peers.length > 0 ? bytesPerS / peers.length : 0)
  const presentLink = measureLink(probe) ?? 'typical'
  return {
    readOptions: chosen.readOptions,
    nodes: chosen.nodes ?? Math.max(peers.length + 1, 2),
    link: chosen.link ?? presentLink,
    presentLink,
    presentPeers: peers.length,
    relayedShare,
    hasSpares: chosen.link ? chosen.link !== 'clean' && relayedShare < 1 : traffic.log.hasSpares,
    unitsPerMetre: room.unitsPerMetre,
    settings: settings.given,
    angleAnchor: settings.angleAnchor,
    isMeasured: peers.every((peer) => peer.link === 'relayed' || peer.stats().wireBytesMeasured),
    recorded: recording && backdropOf(probe, recording),
    recent: traffic.log.recent(RECENT_S),
    otherMotionBytesPerS: perPeer(otherMotionBytesPerS(probe)),
    telemetryBytesPerS: perPeer(history.recent(room.id)?.telemetryBytesPerS ?? 0),
  }
}

/** The game around a recording that this node has just made. Its entities are taken to be as old as the inspector. */
function backdropOf({ room, traffic, openedMs }: Probe, recording: Recording): Backdrop | undefined {
  const anchor = anchorOf(recording)
  if (!anchor) return undefined
  const startMs = startOf(recording)
  const taughtS = Math.min(Math.max(startMs - room.toRoomTime(openedMs), 0) / 1000, TAUGHT_S)
  return { taughtS, loop: traffic.log.loopOf(anchor.spanS, startMs / 1000) }
}

function otherMotionBytesPerS({ settings, traffic }: Probe): number {
  return traffic.rates(RECENT_S).reduce((sum, [use, rate]) => {
    const kind = kindOfUse(use)
    return kind === undefined || settings.governs(kind) ? sum : sum + rate
  }, 0)
}

/** The mean of this node's links. Undefined while it has none. */
function measureLink({ room, core }: Probe): LinkConditions | undefined {
  const peers = [...room.peers.values()].filter(({ rttMs }) => rttMs !== undefined)
  if (peers.length === 0) return undefined
  const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length
  const { delayMs = 0, jitterMs = 0, loss = 0 } = room.settings.conditioner ?? {}
  // A conditioner that was only just set is not in the measurements yet.
  return {
    delayMs: Math.max(mean(peers.map(({ rttMs = 0 }) => rttMs / 2)), delayMs),
    jitterMs,
    loss: Math.max(mean(peers.map(({ id }) => core.mesh.transitFrom(id)?.loss ?? 0)), loss),
  }
}
