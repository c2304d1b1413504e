import { Command } from 'commander'
import { parsePositiveNumber } from './arguments.js'
import { addReplayFlags, type ReplayFlags } from './replay-options.js'
import { withProgress } from './terminal.js'

export function replayCommand(): Command {
  const command = new Command('replay')
    .description('play recorded motion at one setting, and report its bytes and error')
    .option(
      '--threshold <length>',
      'position error that triggers a PDU, in metres or a recording’s own units (default: the preset’s)',
      parsePositiveNumber,
    )
  return addReplayFlags(command).action(run)
}

async function run(file: string, flags: ReplayFlags & { threshold?: number }): Promise<void> {
  // Loaded here, so that the other commands start without the simulator.
  const { finishJob, prepareJob } = await import('./replay-job.js')
  const { Replayer } = await import('../sim/tuning/replay.js')
  const job = await prepareJob(file, flags)
  const { result, chosen } = withProgress('Playing', (onProgress) => {
    const replayer = new Replayer(job.trace, { ...job.conditions, threshold: flags.threshold, onProgress })
    const { result } = replayer.run()
    return { result, chosen: replayer.roomOptions({ threshold: result.threshold }) }
  })
  await finishJob(job, result, { chosen, summary: 'One replay through two nodes in the simulator.' })
}
