import type { MotionSettings } from '../api/motion.js'
import type { Recorder, Recording } from '../api/recording.js'
import type { Room } from '../api/room.js'
import { record } from '../recording/record.js'

/** The settings that decide what an entity sends. */
export type SendSettings = Pick<MotionSettings, 'threshold' | 'angleThreshold' | 'predictor' | 'heartbeatMs'>

/** A recording, and for each of this node's rows in turn, the settings that each of its kinds had then. */
export interface Take {
  recording: Recording
  inForce: Map<string, SendSettings>[]
}

export interface TakeRecorder {
  readonly recorder: Recorder
  stop(): void
  toTake(): Take
}

/** Records for the tuner, which must know under which settings the recorded bytes were sent. */
export function recordTake(room: Room): TakeRecorder {
  const recorder = record(room, { motion: true })
  const inForce: Take['inForce'] = []
  let rowsSeen = 0
  const stopNoting = room.on('telemetry', () => {
    const isOwnRow = recorder.rows.length > rowsSeen && recorder.rows.at(-1)?.nodeId === room.id
    rowsSeen = recorder.rows.length
    if (!isOwnRow) return
    const byKind = new Map<string, SendSettings>()
    for (const entity of room.owned.values()) {
      if (byKind.has(entity.kind)) continue
      const { threshold, angleThreshold, predictor, heartbeatMs } = entity.settings
      byKind.set(entity.kind, { threshold, angleThreshold, predictor, heartbeatMs })
    }
    inForce.push(byKind)
  })
  return {
    recorder,
    stop() {
      recorder.stop()
      stopNoting()
    },
    toTake: () => ({ recording: recorder.toJSON(), inForce: [...inForce] }),
  }
}
