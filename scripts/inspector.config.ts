import { defineConfig } from 'vite'

/**
 * The inspector with its styles, its charts and its Worker inside, so that a page needs no set-up for them. The
 * tuner is a file of its own, which is loaded when it is opened.
 */
export default defineConfig({
  build: {
    lib: { entry: 'peer/inspector/index.ts', formats: ['es'], fileName: 'index' },
    outDir: 'dist/peer/inspector',
    emptyOutDir: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { output: { minify: true, chunkFileNames: '[name].js' } },
  },
  worker: { rolldownOptions: { output: { minify: true } } },
})
