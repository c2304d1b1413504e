import { Command, InvalidArgumentError, Option } from 'commander'
import { printable } from '../sim/traces/file-error.js'
import type { DoctorOptions } from './doctor/checks.js'

export function doctorCommand(): Command {
  return new Command('doctor')
    .description('check a deployment from outside, and say what to change')
    .argument('<url>', 'the server, as joinRoom is given it')
    .option('--origin <url>', "where the game's page is (default: on the server)", parseOrigin)
    .addOption(new Option('--token <text>', "for the server's authorize hook").env('RECKON_TOKEN'))
    .option('--room <name>', 'the room that the token is for; nobody in it is disturbed')
    .action(doctor)
}

async function doctor(url: string, flags: Omit<DoctorOptions, 'url'>): Promise<void> {
  const { examine } = await import('./doctor/checks.js')
  for await (const { verdict, topic, text } of examine({ ...flags, url })) {
    console.log(`${verdict.padEnd(5)} ${topic.padEnd(7)} ${printable(text)}`)
    if (verdict === 'FAIL') process.exitCode = 1
  }
}

function parseOrigin(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text).origin
  throw new InvalidArgumentError('Expected an address such as https://game.example.com.')
}
