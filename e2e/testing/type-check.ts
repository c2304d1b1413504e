import { spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../scripts/run.js'
import { temporaryFolder } from './cleanup.js'

const compilerOptions = {
  strict: true,
  noEmit: true,
  module: 'NodeNext',
  moduleDetection: 'force',
  target: 'ES2022',
  jsx: 'react-jsx',
  types: ['node'],
  skipLibCheck: true,
}

/** Compiles files, given by name, as a user's project that has the built package. Returns the errors, or ''. */
export function typeCheck(files: Record<string, string>): string {
  const folder = temporaryFolder()
  mkdirSync(join(folder, 'node_modules'))
  symlinkSync(ROOT, join(folder, 'node_modules/reckon-mesh'), 'junction')
  for (const name of readdirSync(join(ROOT, 'node_modules'))) {
    if (!name.startsWith('.'))
      symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name), 'junction')
  }
  for (const [name, code] of Object.entries(files)) writeFileSync(join(folder, name), code)
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}')

  const tsc = spawnSync(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc')], {
    cwd: folder,
    encoding: 'utf8',
  })
  return tsc.status === 0 ? '' : `tsc ended with ${tsc.status}:\n${tsc.stdout}${tsc.stderr}`
}
