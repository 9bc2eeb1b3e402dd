/**
 * One token format.
 * - `anchors`: literal text, separated by spaces, that begins a word. After a `*`, it may stand inside one.
 * - `rest`: what follows an anchor. The secret starts at the anchor, or at the pattern's group if it has one.
 * - `hit` and `miss`: examples for the tests, where `<36>` is that many random letters and digits, `<h32>` is hex,
 *   `<u16>` is upper case, `<l20>` is lower case and `<d10>` is digits.
 */
export type Format = readonly [detector: string, anchors: string, rest: RegExp, hit: string, miss: string];

// biome-ignore format: one format a line
export const formats = (): Format[] => [
  // Code hosts, registries and builds
  ["github-token", "*ghp_ *gho_ *ghu_ *ghr_", /[A-Za-z\d]{30,255}/, "ghp_<36>", "ghp_<20>"],
  ["github-app-token", "*ghs_", /[A-Za-z\d]{30,255}|\d{1,12}_eyJ[\w.-]{60,2048}/, "ghs_<36>", "ghs_<20>"],
  ["github-fine-grained-token", "*github_pat_", /\w{50,255}/, "github_pat_<22>_<59>", "github_pat_<22>"],
  ["gitlab-token", "*glpat- gldt- glrt- glcbt- glptt- glft- glimt- glagent- gloas- glsoat- glffct- GR1348941", /[\w-]{20,300}(?:(?:\.\w\w)?\.[a-z\d]{9})?/, "glpat-<20>", "glpat-<16>"],
  ["atlassian-token", "ATATT3 ATCTT3", /[\w-]{60,400}(?:=[\dA-F]{8})?/, "ATATT3<177>", "ATATT3<30>"],
  ["bitbucket-token", "ATBB BBDC-", /[A-Za-z\d+/]{28,60}/, "ATBB<32>", "ATBB<20>"],
  ["npm-token", "npm_", /[A-Za-z\d]{36,48}/, "npm_<36>", "npm_<24>"],
  ["pypi-token", "pypi-AgE", /[\w-]{50,2048}/, "pypi-AgE<150>", "pypi-AgE<30>"],
  ["rubygems-key", "rubygems_", /[A-Za-z\d]{48}/, "rubygems_<h48>", "rubygems_<h32>"],
  ["nuget-key", "oy2", /[a-z\d]{43}/, "oy2<l43>", "oy2<l30>"],
  ["clojars-token", "CLOJARS_", /[A-Za-z\d]{60}/, "CLOJARS_<h60>", "CLOJARS_<h40>"],
  ["docker-token", "dckr_pat_ dckr_oat_", /[\w-]{27,64}/, "dckr_pat_<27>", "dckr_pat_<16>"],
  ["jfrog-token", "AKCp cmVmdGtu", /[A-Za-z\d]{56,70}/, "AKCp<69>", "AKCp<30>"],
  ["circleci-token", "CCIPAT_ CCIPRJ_", /[A-Za-z\d]{20,24}_[A-Za-z\d]{40}/, "CCIPAT_<22>_<h40>", "CCIPAT_<22>"],
  ["buildkite-token", "bkua_", /[A-Za-z\d]{40,80}/, "bkua_<h40>", "bkua_<h20>"],
  ["sonar-token", "squ_ sqp_ sqa_", /[a-f\d]{40}/, "squ_<h40>", "squ_<h32>"],
  ["sourcegraph-token", "sgp_", /(?:(?:[a-f\d]{16}|local)_)?[a-f\d]{40}/, "sgp_<h16>_<h40>", "sgp_<h32>"],
  ["postman-key", "PMAK-", /[A-Za-z\d]{24}-[A-Za-z\d]{34}/, "PMAK-<h24>-<h34>", "PMAK-<h24>"],
  ["pulumi-token", "pul-", /[a-f\d]{40}/, "pul-<h40>", "pul-<h32>"],
  ["terraform-token", ".atlasv1.", /(?<=([A-Za-z\d]{14}).{9})[\w-]{60,90}/, "<14>.atlasv1.<67>", "<14>.atlasv1.<30>"],
  ["prefect-key", "pnu_ pnb_", /[A-Za-z\d]{36}/, "pnu_<36>", "pnu_<24>"],

  // Clouds and hosting
  ["aws-access-key", "AKIA ASIA ABIA ACCA", /(?<!Credential=.{4})[A-Z\d]{16}/, "AKIA<u16>", "AKIA<u20>"],
  ["aws-bedrock-key", "ABSK bedrock-api-key-", /[A-Za-z\d+/]{100,4096}={0,2}/, "ABSK<128>", "ABSK<40>"],
  ["google-api-key", "AIza", /[\w-]{35}/, "AIza<35>", "AIza<25>"],
  ["google-oauth-token", "ya29.", /(?:[a-z]\.)?[\w-]{30,2048}/, "ya29.<120>", "ya29.<20>"],
  ["google-refresh-token", "1//0", /[\w-]{40,200}/, "1//0<99>", "1//0<24>"],
  ["google-client-secret", "GOCSPX-", /[\w-]{28}/, "GOCSPX-<28>", "GOCSPX-<18>"],
  ["azure-client-secret", "*7Q~ *8Q~", /(?<=([\w~.-]{3}).{3})[\w~.-]{31,34}/, "<3>8Q~<34>", "<3>8Q~<20>"],
  ["azure-key", "*JQQJ99", /(?<=([A-Za-z\d]{52}).{6})[A-Za-z\d]{26,30}={0,2}/, "<52>JQQJ99<26>", "<20>JQQJ99<26>"],
  ["alibaba-access-key", "LTAI", /[A-Za-z\d]{17,21}/, "LTAI<20>", "LTAI<30>"],
  ["tencent-secret-id", "AKID", /[A-Za-z\d]{32}/, "AKID<32>", "AKID<20>"],
  ["digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", /[A-Za-z\d]{64}/, "dop_v1_<h64>", "dop_v1_<h32>"],
  ["cloudflare-token", "cfut_ cfat_ cfk_", /[A-Za-z\d]{40,64}/, "cfut_<48>", "cfut_<20>"],
  ["heroku-key", "HRKU-", /[\w-]{36,80}/, "HRKU-AA<58>", "HRKU-<20>"],
  ["fly-token", "fo1_ fm1r_ fm1a_ fm2_", /[\w+/-]{43,2048}={0,2}/, "fm2_<200>", "fm2_<24>"],
  ["netlify-token", "nfp_ nfc_ nfo_", /\w{36,40}/, "nfp_<36>", "nfp_<24>"],
  ["vercel-token", "vcp_ vci_ vca_ vcr_ vck_", /[A-Za-z\d]{48,64}/, "vcp_<56>", "vcp_<24>"],
  ["render-key", "rnd_", /[A-Za-z\d]{28,32}/, "rnd_<28>", "rnd_<20>"],
  ["openshift-token", "sha256~", /[\w-]{43}/, "sha256~<43>", "sha256~<24>"],
  ["tailscale-key", "tskey-", /[a-z]{3,8}-[A-Za-z\d]{8,24}-[A-Za-z\d]{20,64}/, "tskey-auth-<12>-<32>", "tskey-auth-<12>"],

  // Data
  ["supabase-key", "sbp_ sb_secret_", /[\w-]{31,48}/, "sbp_<h40>", "sb_publishable_<31>"],
  ["planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", /[\w-]{32,64}/, "pscale_tkn_<43>", "pscale_tkn_<20>"],
  ["databricks-token", "dapi", /[a-f\d]{32}(?:-\d)?/, "dapi<h32>", "dapi<h24>"],
  ["pinecone-key", "pcsk_", /\w{60,90}/, "pcsk_<6>_<63>", "pcsk_<24>"],
  ["airtable-token", "pat", /[A-Za-z\d]{14}\.[a-f\d]{64}/, "pat<14>.<h64>", "pat<14>.<h32>"],
  ["mapbox-secret-token", "sk.eyJ", /[\w-]{20,512}\.[\w-]{20,64}/, "sk.eyJ<60>.<22>", "pk.eyJ<60>.<22>"],

  // Models
  ["anthropic-key", "*sk-ant-", /[\w-]{32,255}/, "sk-ant-api03-<93>AA", "sk-ant-api03-<12>"],
  ["openai-key", "sk-proj- sk-svcacct- sk-admin- sk-None-", /[\w-]{32,255}/, "sk-proj-<156>", "sk-proj-<20>"],
  ["openrouter-key", "sk-or-v1-", /[A-Za-z\d]{64}/, "sk-or-v1-<h64>", "sk-or-v1-<h20>"],
  ["langfuse-key", "sk-lf-", /[a-f\d-]{36}/, "sk-lf-<h8>-<h4>-<h4>-<h4>-<h12>", "pk-lf-<h8>-<h4>-<h4>-<h4>-<h12>"],
  ["openai-style-key", "sk-", /[A-Za-z\d]{32,128}/, "sk-<48>", "task-<48>"],
  ["huggingface-token", "hf_ api_org_", /[A-Za-z\d]{34,40}/, "hf_<34>", "hf_<24>"],
  ["groq-key", "gsk_", /[A-Za-z\d]{48,56}/, "gsk_<52>", "gsk_<24>"],
  ["xai-key", "xai-", /[A-Za-z\d]{70,90}/, "xai-<80>", "xai-<24>"],
  ["perplexity-key", "pplx-", /[A-Za-z\d]{48}/, "pplx-<48>", "pplx-<24>"],
  ["replicate-token", "r8_", /[\w-]{37,40}/, "r8_<37>", "r8_<24>"],
  ["nvidia-key", "nvapi-", /[\w-]{60,70}/, "nvapi-<64>", "nvapi-<24>"],
  ["cerebras-key", "csk-", /[a-z\d]{48}/, "csk-<l48>", "csk-<l24>"],
  ["langsmith-key", "lsv2_pt_ lsv2_sk_", /[a-f\d]{32}_[a-f\d]{10}/, "lsv2_pt_<h32>_<h10>", "lsv2_pt_<h20>"],
  ["elevenlabs-key", "sk_", /[a-f\d]{48}/, "sk_<h48>", "sk_<h24>"],
  ["tavily-key", "tvly-", /(?:dev-|prod-)?[A-Za-z\d-]{32,64}/, "tvly-dev-<32>", "tvly-<20>"],
  ["apify-token", "apify_api_", /[A-Za-z\d]{36}/, "apify_api_<36>", "apify_api_<20>"],

  // Payments and shops
  ["stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_", /[A-Za-z\d]{20,247}/, "sk_live_<24>", "pk_live_<24>"],
  ["webhook-signing-secret", "whsec_", /[A-Za-z\d+/]{24,88}={0,2}/, "whsec_<32>", "whsec_<16>"],
  ["square-token", "sq0atp- sq0csp-", /[\w-]{22,60}/, "sq0csp-<43>", "sq0idp-<22>"],
  ["braintree-token", "access_token$production$", /[a-z\d]{16}\$[a-f\d]{32}/, "access_token$production$<l16>$<h32>", "access_token$production$<l24>"],
  ["plaid-token", "access-production- access-development-", /[a-f\d-]{36}/, "access-production-<h8>-<h4>-<h4>-<h4>-<h12>", "access-production-<h8>"],
  ["paddle-key", "pdl_live_apikey_ pdl_sdbx_apikey_", /\w{53}/, "pdl_live_apikey_<l26>_<22>_<3>", "pdl_live_apikey_<l26>"],
  ["flutterwave-key", "FLWSECK- FLWSECK_TEST-", /[a-z\d]{32}(?:-[a-z\d]{1,16})?-X/, "FLWSECK-<h32>-X", "FLWPUBK-<h32>-X"],
  ["shopify-token", "shpat_ shpca_ shppa_ shpss_", /[A-Za-z\d]{32,38}/, "shpat_<h32>", "shpat_<h20>"],
  ["shippo-token", "shippo_live_ shippo_test_", /[A-Fa-f\d]{40}/, "shippo_live_<h40>", "shippo_live_<h20>"],
  ["easypost-key", "EZAK EZTK", /[A-Za-z\d]{54}/, "EZAK<54>", "EZAK<30>"],
  ["duffel-token", "duffel_live_ duffel_test_", /[\w-]{43}/, "duffel_live_<43>", "duffel_live_<20>"],

  // Messages
  ["slack-token", "*xoxb- *xoxp- xoxa- xoxr- xoxs- xoxo- xoxc- xoxe- xapp-", /[A-Za-z\d-]{20,255}/, "xoxb-<d12>-<d13>-<24>", "xoxb-<d12>"],
  ["slack-webhook", "hooks.slack.com/", /(?:services|workflows|triggers)\/(?:[A-Z\d]{8,20}\/){2,3}([A-Za-z\d]{20,40})/, "hooks.slack.com/services/T<u10>/B<u10>/<24>", "hooks.slack.com/services/T<u10>/B<u10>"],
  ["discord-token", "MT Mj Mz ND NT Nj Nz OD OT", /[A-Za-z\d]{22,26}\.[\w-]{6}\.[\w-]{27,40}/, "MT<24>.<6>.<38>", "MT<24>.<6>"],
  ["discord-webhook", "discord.com/api/ discordapp.com/api/", /webhooks\/\d{17,20}\/([\w-]{60,80})/, "discord.com/api/webhooks/<d18>/<68>", "discord.com/api/webhooks/<d18>"],
  ["telegram-token", ":AA", /(?<=(\d{8,12}).{3})[\w-]{32,34}/, "<d10>:AA<33>", "<d4>:AA<33>"],
  ["twilio-key", "SK", /[a-f\d]{32}/, "SK<h32>", "SM<h32>"],
  ["sendgrid-key", "SG.", /[\w-]{20,24}\.[\w-]{39,50}/, "SG.<22>.<43>", "SG.<22>"],
  ["mailgun-key", "key-", /(?<![_-].{4})[a-z\d]{32}/, "key-<h32>", "cache-key-<h32>"],
  ["mailchimp-key", "-us", /(?<=([a-f\d]{32}).{3})\d{1,2}/, "<h32>-us14", "<h32>-us-east"],
  ["brevo-key", "xkeysib- xsmtpsib-", /[A-Za-z\d]{64}-[A-Za-z\d]{16}/, "xkeysib-<h64>-<16>", "xkeysib-<h32>"],
  ["resend-key", "re_", /[A-Za-z\d]{8}_[A-Za-z\d]{24}/, "re_<8>_<24>", "re_<24>"],
  ["meta-token", "EAA", /(?!AA)[A-Za-z\d]{90,512}(?![+/=])/, "EAAG<180>", "EAAG<40>"],

  // Work tools
  ["notion-token", "ntn_ secret_", /[A-Za-z\d]{43,46}/, "ntn_<d11><35>", "ntn_<24>"],
  ["linear-key", "lin_api_ lin_oauth_", /[A-Za-z\d]{40,64}/, "lin_api_<40>", "lin_api_<20>"],
  ["figma-token", "figd_ figu_", /[\w-]{40,54}/, "figd_<40>", "figd_<20>"],
  ["hubspot-token", "pat-na1- pat-na2- pat-eu1-", /[a-f\d-]{36}/, "pat-na1-<h8>-<h4>-<h4>-<h4>-<h12>", "pat-na1-<h8>-<h4>"],
  ["contentful-token", "CFPAT-", /[\w-]{43,64}/, "CFPAT-<43>", "CFPAT-<20>"],
  ["dropbox-token", "sl.", /(?:u\.)?[\w-]{130,2048}/, "sl.<140>", "sl.<40>"],
  ["typeform-token", "tfp_", /\w{40,64}/, "tfp_<44>_<14>", "tfp_<24>"],
  ["readme-key", "rdme_", /[a-z\d]{70}/, "rdme_<l70>", "rdme_<l30>"],
  ["adobe-client-secret", "p8e-", /[\w-]{32}/, "p8e-<32>", "p8e-<20>"],

  // Monitoring
  ["sentry-token", "sntrys_ sntryu_", /[\w+/=]{60,512}/, "sntryu_<h64>", "sntryu_<h32>"],
  ["grafana-token", "glsa_ glc_ eyJrIjoi", /[\w+/]{32,512}={0,2}/, "glsa_<32>_<h8>", "glsa_<20>"],
  ["new-relic-key", "NRAK- NRII- NRIQ-", /[\w-]{27,32}/, "NRAK-<u27>", "NRJS-<h19>"],
  ["dynatrace-token", "dt0c01.", /[A-Za-z\d]{24}\.[A-Za-z\d]{64}/, "dt0c01.<u24>.<u64>", "dt0c01.<u24>"],
  ["posthog-key", "phx_", /[A-Za-z\d]{40,52}/, "phx_<47>", "phc_<43>"],

  // Vaults and standards
  ["gatelatch-token", "*gltk_", /[a-f\d]{10}_[a-f\d]{64}/, "gltk_<h10>_<h64>", "gltk_<h10>"],
  ["vault-token", "hvs. hvb. hvr.", /[\w-]{24,512}/, "hvs.<95>", "hvs.<20>"],
  ["doppler-token", "dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", /(?:[\w-]{2,35}\.)?[A-Za-z\d]{40,44}/, "dp.st.dev.<43>", "dp.pt.<20>"],
  ["1password-token", "ops_eyJ", /[\w+/-]{80,2048}={0,2}/, "ops_eyJ<300>", "ops_eyJ<30>"],
  ["age-key", "AGE-SECRET-KEY-1", /[A-Z\d]{58}/, "AGE-SECRET-KEY-1<u58>", "age1<l58>"],
  ["jwt", "eyJ", /(?<!githubusercontent\.com\/\S{1,200}\?jwt=.{3})(?:(?![_-]eyJ)[\w-]){8,4096}\.(?:ey[\w-]{6,65536}\.|[\w-]{0,1024}\.[\w-]{16,32}\.[\w-]{8,65536}\.)[\w-]{16,2048}/, "eyJ<33>.eyJ<60>.<43>", "eyJ<33>.eyJ<60>"],
  // A PEM file encoded once more, as in a kubeconfig: "-----BEGIN " and then RSA, EC, OPENSSH or PRIVATE.
  ["encoded-private-key", "LS0tLS1CRUdJTi", /(?:BSU0EgUFJJ|BFQyBQUklW|BPUEVOU1NI|BQUklWQVRF)[A-Za-z\d+/]{64,32768}={0,2}/, "LS0tLS1CRUdJTiBSU0EgUFJJ<400>", "LS0tLS1CRUdJTiBDRVJUSUZJ<400>"],
];
