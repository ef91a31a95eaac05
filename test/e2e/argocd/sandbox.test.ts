import { expect } from 'chai';
import { runLua } from './argocd.ts';

describe("Argo CD: the tests' Lua", () => {
  const refusals = {
    'return string.len("a")': /global 'string'/,
    'return ("a"):len()': /attempt to index a string value/,
    'return math.floor(1)': /global 'math'/,
    'return os.time()': /global 'os'/,
    'return require("io")': /module io not found/,
    'while true do end': /timeout/,
  };
  for (const [script, complaint] of Object.entries(refusals)) {
    it(`refuses ${script}`, async () => {
      expect(await runLua(script, {}).catch(String)).to.match(complaint);
    });
  }
});
