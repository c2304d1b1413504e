import { readFileSync } from 'node:fs'
import { relative } from 'node:path'
import { defineConfig } from 'vite'
import { uplotLocale } from './uplot-locale.js'

/** It works on a room from the library, so what it takes from the library must have the same short names. */
function builtModule(id: string): string | undefined {
  const path = relative('.', id).replaceAll('\\', '/')
  const isLibrary = /^peer\/(?!inspector\/).*\.ts$/.test(path)
  return isLibrary ? readFileSync(`dist/${path.replace(/ts$/, 'js')}`, 'utf8') : undefined
}

/**
 * The inspector with its styles, its charts and its Worker inside, so that a page needs no set-up for them. The
 * tuner is a file of its own, which is loaded when it is opened.
 */
export default defineConfig({
  plugins: [{ name: 'built-library', load: builtModule }, uplotLocale()],
  build: {
    lib: { entry: 'peer/inspector/index.ts', formats: ['es'], fileName: 'index' },
    outDir: 'dist/peer/inspector',
    emptyOutDir: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { output: { minify: true, chunkFileNames: '[name].js' } },
  },
  worker: { rolldownOptions: { output: { minify: true } } },
})
