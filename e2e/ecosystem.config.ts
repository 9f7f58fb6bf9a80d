import { defineConfig } from '@playwright/test';
import quick from './playwright.config.ts';

export default defineConfig({ ...quick, testDir: 'ecosystem', testIgnore: [], projects: undefined });
