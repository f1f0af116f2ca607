// Secret tokens that can be recognised with no name beside them. One row a line, sorted by vendor:
//
//   vendor | prefixes | shape | hosts
//
// prefixes  Literal, case-sensitive and public. Each is in one row only, and the longest that fits wins.
//           "-" means that there is none, and the shape matches the token from its first character.
//           A webhook's prefix is the end of its address, up to the secret.
// shape     A regular expression for all that follows the prefix, in which every repeat is bounded or last.
//           A capturing group at its start marks a further public part, such as an account's number.
//           It is loose after a distinctive prefix, as vendors change lengths, and exact after a short one.
//           <hex> [0-9a-fA-F]   <alnum> [A-Za-z0-9]   <upper> [A-Z0-9]   <lower> [a-z0-9]
//           <url> [A-Za-z0-9_-]   <base64> [A-Za-z0-9+/]   <uuid> a whole UUID
// hosts     Where the token is usually sent in a header. Left out if vendors share the prefix, if the product
//           is self-hosted, if many hosts take the token, or if it is sent in a body or never sent.
export const FORMAT_TABLE = String.raw`
1Password | A3- | <upper>{6}-<upper>{6}-?<upper>{5}(?:-<upper>{5}){3}
1Password | ops_ | eyJ[\w+/=-]{40,}
42 Intra | s-s4t2ud- s-s4t2af- | <alnum>{32,}
Adafruit | aio_ | <alnum>{28} | io.adafruit.com
Adobe | p8e- | <url>{32,}
age | AGE-SECRET-KEY-1 AGE-SECRET-KEY-PQ-1 | <alnum>{20,}
Aikido | AIK_CI_ AIK_SECRET_ | <alnum>{20,}
Airtable | pat | (<alnum>{14}\.)<alnum>{62,66} | api.airtable.com
Airtable | oaa | <alnum>{14}\.v1\.<url>{20,1024}\.<hex>{32,} | api.airtable.com
Alchemy | alcht_ | <alnum>{20,}
Alibaba Cloud | CAIS | [\w+/=-]{200,}
Anthropic | sk-ant- sk-ant-api01- sk-ant-api02- sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-ant-ort01- sk-ant-sid01- sk-ant-sid02- | <url>{20,} | api.anthropic.com
Apify | apify_api_ | [A-Za-z0-9-]{30,} | api.apify.com
Artifactory | AKCp | <alnum>{60,}
Artifactory | cmVmd | <alnum>{59}
Asaas | aact_prod_ aact_hmlg_ | [\w+/=:-]{20,}
Atlassian | ATATT ATCTT | [\w+/=-]{20,}
Authress | sc_ ext_ scauth_ authress_ | (<alnum>{5,30}\.<alnum>{4,6}\.acc[_-][A-Za-z0-9-]{10,32}\.)[\w+/=-]{30,}
AWS | AKIA ASIA ABIA ACCA | <upper>{16}
AWS | A3T | <upper>{17}
AWS | IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz | [A-Za-z0-9+/=%]{100,}
AWS Bedrock | ABSK | [A-Za-z0-9+/=]{100,}
AWS Bedrock | bedrock-api-key- | YmVkcm9j[A-Za-z0-9+/=]{20,}
Azure | - | [\w.~-]{3}\dQ~[\w.~-]{31,34}
Azure | - | <alnum>{52}JQQJ9[9DH]<alnum>{18,30}={0,2}
Azure | - | <base64>{33}(?:\+ASb|\+AEh|\+ARm|AIoT|AzCa|AZEG)<base64>{6}=
Azure | - | <base64>{42}(?:\+ACR|AzSe)<base64>{6}
Azure | - | <base64>{76}(?:\+ASt|\+ABa|\+AMC|ACDb|APIM)<base64>{6}==
Azure | - | <url>{44}AzFu<url>{6}(?:==|%3D%3D)?
Azure | 0.A 1.A | <url>{50,400}(?:\.\d)?\.Ag[\w.-]{250,}
Bannerbear | bb_pr_ bb_ma_ | <hex>{30,} | api.bannerbear.com
Beamer | b_ | [\w+/=-]{44} | api.getbeamer.com
BestTime | pri_ | <hex>{32}
Bitbucket | ATBB | <alnum>{20}[\w=-]*
Bitbucket | BBDC- | [\w+/@-]{32,}
Brave Search | BSA | <url>{24,40} | api.search.brave.com
Brevo | xkeysib- | <url>{40,} | api.brevo.com api.sendinblue.com
Brevo | xsmtpsib- | <url>{40,}
Browserbase | bb_live_ bb_test_ | <url>{27} | api.browserbase.com
Buildkite | bkua_ | <url>{20,} | api.buildkite.com graphql.buildkite.com
Buildkite | bkaa_ bkaj_ bkar_ bkct_ bkpt_ bkpat_ bkps_ | <url>{20}[\w.-]*
Canva | cnvca | <url>{40,}
Cerebras | csk- | <alnum>{48} | api.cerebras.ai
Checkout.com | sk_sbox_ | <lower>{26}[a-z0-9=]? | api.sandbox.checkout.com
CircleCI | CCIPAT_ CCIPRJ_ | \w{40,} | circleci.com
ClickHouse | 4b1d | <alnum>{38} | api.clickhouse.cloud
ClickUp, Klaviyo | pk_ | (?:\d{6,10}_<alnum>{32}|(?:<alnum>{6}_)?<alnum>{34})
Clojars | CLOJARS_ | <alnum>{60}
Close | api_ | <alnum>{22}\.<alnum>{22} | api.close.com
Cloudflare | cfut_ cfat_ cfk_ | <alnum>{40,} | api.cloudflare.com
Cloudflare | v1.0- | <hex>{24}[0-9a-fA-F-]{130,} | api.cloudflare.com
Cloudflare Tunnel | eyJhIjoi | [A-Za-z0-9+/=]{140,}
Cloudsmith | csa_ | <alnum>{36} | api.cloudsmith.io
CockroachDB | CCDB1_ | \w{40,} | cockroachlabs.cloud
Column, GoCardless, Lob | live_ | (?:[\w=-]{40}|<hex>{35}|<alnum>{27})
Column, Lob | test_ | (?:<hex>{35}|[23]<alnum>{26})
ConfigCat | configcat-sdk-1/ | <url>{22}/<url>{22}
Contentful | CFPAT- | <url>{40,} | api.contentful.com
Context7 | ctx7sk- | <url>{20,}
Courier | pk_prod_ dk_prod_ | <alnum>{28} | api.courier.com
crates.io | cio | <alnum>{32} | crates.io
Cursor | key_ crsr_ | <hex>{64} | api.cursor.com
Databento | db- | <alnum>{29} | hist.databento.com
Databricks | dapi dose | <hex>{32}(?:-\d)?
DataStax Astra | AstraCS: | <alnum>{20}[A-Za-z0-9:]*
Daytona | dtn_ | <hex>{64} | app.daytona.io
Defined Networking | dnkey- | [\w=-]{40,} | api.defined.net
Deno | ddp_ ddo_ ddw_ | <alnum>{36} | api.deno.com
Dependency-Track | odt_ | (?:<alnum>{8}_)?<alnum>{32,}
DevCycle | dvc_server_ dvc_mobile_ | (?:<uuid>(?:_<hex>{7,8})?|<alnum>{8,}) | bucketing-api.devcycle.com
Devin | apk_ apk_user_ | [A-Za-z0-9+/=]{80,} | api.devin.ai
Devin | cog_ | <lower>{52} | api.devin.ai
DigitalOcean | dop_v1_ doo_v1_ dor_v1_ | <url>{20,} | api.digitalocean.com
Discord | - | ([MNO][DTjz]<url>{21,25}\.)<url>{6}\.<url>{27,38} | discord.com
Discord | discord.com/api/webhooks/ discordapp.com/api/webhooks/ | \d{1,32}/<url>{20,}
Docker | dckr_pat_ dckr_oat_ | <url>{20,}
Docker Swarm | SWMTKN-1- SWMKEY-1- | [\w+/-]{40,}
Doppler | dp.pt. dp.ct. dp.sa. dp.said. dp.st. dp.scim. dp.audit. | ([a-z0-9_-]{2,35}\.)?<alnum>{40,} | api.doppler.com
Dropbox | sl. sl.u. | [\w=-]{130,} | api.dropboxapi.com content.dropboxapi.com
Dropbox | - | <alnum>{10}[B-Za-z0-9]A{10}[B-Za-z0-9_=-][\w=-]{42} | api.dropboxapi.com content.dropboxapi.com
Duffel | duffel_live_ duffel_test_ | [\w=-]{40,} | api.duffel.com
Dynatrace | dt0c01. dt0s01. dt0s02. dt0s03. dt0s04. dt0s06. dt0s08. dt0s09. dt0s16. | (<alnum>{8,24}\.)<alnum>{64}
E2B | e2b_ sk_e2b_ | <hex>{40} | api.e2b.dev api.e2b.app
EasyPost | EZAK EZTK | <alnum>{50,} | api.easypost.com
eBay | PRD- SBX- | <hex>{8,12}(?:-<hex>{4}){3}-<hex>{4,12}
EcoStruxure IT | AK1/ | [A-Za-z0-9/]{49,54} | api.ecostruxureit.com
Elastic Cloud | essu_ | [\w+/=-]{60,}
ElevenLabs and others | sk_ | (?:<uuid>|\d{4}_\d{6}_<hex>{32}|(?:[a-z]{1,12}_)?<alnum>{32,})
Endor Labs | endr+ | [A-Za-z0-9-]{16,}
Facebook | EAA | [B-Za-z][B-Za-z0-9]<alnum>{99,} | graph.facebook.com
Facebook | EAACEdEose0cBA | <alnum>{20,} | graph.facebook.com
Facebook | - | (\d{15,16}(?:\||%7C|%))<url>{27,40} | graph.facebook.com
Figma | figd_ figp_ figu_ figo_ figur_ figuh_ figor_ figoh_ | [\w=-]{32,} | api.figma.com
Finage | API_KEY | <upper>{32}
Firebase | AAAA | (<url>{7}:)APA91b<url>{100,} | fcm.googleapis.com
Firecrawl | fc- | <hex>{32} | api.firecrawl.dev
Fireworks | fw_ | <alnum>{22,24} | api.fireworks.ai
Fleetbase | flb_live_ flb_test_ | <alnum>{20,} | api.fleetbase.io
Flexport | shltm_ | <url>{32,} | logistics-api.flexport.com
Flutterwave | FLWSECK- FLWSECK_TEST- FLWSECK_TEST | <alnum>{12,64}(?:-<alnum>{0,16}-?X)? | api.flutterwave.com
Fly.io | fo1_ | <url>{43} | api.fly.io api.machines.dev
Fly.io | fm1a_ fm1r_ fm2_ | [\w+/=-]{100,} | api.fly.io api.machines.dev
Frame.io | fio-u- | [\w=-]{40,} | api.frame.io
FullStory | na1. eu1. | [A-Za-z0-9+/=]{40,} | api.fullstory.com
GC Notify | gcntfy- | \w{1,100}-<uuid>-<uuid> | api.notification.canada.ca
GitHub | ghp_ gho_ ghu_ ghr_ | \w{20,} | api.github.com github.com uploads.github.com
GitHub | ghs_ | (\d{1,12}_eyJ<url>{8,1024}\.<url>{8,4096}\.)?<url>{20,} | api.github.com github.com uploads.github.com
GitHub | github_pat_ | (?:\w{60,}|\w{0,32}?<alnum>{20}\w*) | api.github.com github.com uploads.github.com
GitLab | glpat- | [\w=-]{20,400}(?:\.<lower>{2}\.?<lower>{7,9})? | gitlab.com
GitLab | glrt- glrtr- glcbt- gldt- glffct- glft- glimt- glagent- gloas- glptt- glsoat- glwt- GR1348941 | <url>{20,400}(?:\.<url>{2,4096}){0,2}
Google | AIza GOCSPX- | <url>{20,}
Google | ya29. | (?:[a-z]\.)?<url>{20}[\w.-]*
Google | 1//0 | <url>{40,}
Google Gemini | AQ. | Ab<url>{40,}
Grafana | glc_ | [A-Za-z0-9+/=]{32,}
Grafana | glsa_ | \w{32,}
Grafana | eyJrIjoi | [A-Za-z0-9+/=]{40,}
Groq | gsk_ | <alnum>{20,} | api.groq.com
Harness | pat. sat. | (<url>{22}\.)<alnum>{24}\.<alnum>{20} | app.harness.io
HashiCorp Terraform, Vagrant | - | <alnum>{14}\.atlasv1\.[\w=-]{60,}
HashiCorp Vault, OpenBao | hvs. hvb. hvr. | <url>{20,4096}(?:\.<alnum>{5})?
HashiCorp Vault, OpenBao | s. r. | <alnum>{24}(?:\.<alnum>{5,6})?
HashiCorp Vault, OpenBao | b. | (?:AAAAA<url>{50,}|<alnum>{24})
Helicone | sk-helicone- | <url>{28,}
Heroku | HRKU- | <url>{32,} | api.heroku.com
Highnote, WorkOS | sk_live_a2V5Xz sk_test_a2V5Xz | [A-Za-z0-9+/=]{40,}
Honeycomb | hcaik_ hcxik_ hcbik_ | <lower>{58} | api.honeycomb.io api.eu1.honeycomb.io
HubSpot | pat-na1- pat-na2- pat-na3- pat-eu1- pat-ap1- | <alnum>{8}(?:-<alnum>{4}){3}-<alnum>{12} | api.hubapi.com
Hugging Face | hf_ api_org_ | <alnum>{20,} | huggingface.co *.huggingface.co
Hugging Face | hf_oauth_ hf_jwt_ | <url>{30}[\w.-]* | huggingface.co *.huggingface.co
Infracost | ico- | <alnum>{32} | pricing.api.infracost.io dashboard.api.infracost.io
Inngest | signkey-prod- signkey-test- signkey-branch- | <hex>{32,}
Ionic | ion_ | <alnum>{42} | api.ionic.io
Jina | jina_ | <hex>{32}<url>{20,} | api.jina.ai r.jina.ai s.jina.ai
Langfuse | sk-lf- | <uuid>
LangSmith | lsv2_pt_ lsv2_sk_ | \w{32,} | api.smith.langchain.com eu.api.smith.langchain.com
LaunchDarkly | api- | <uuid> | app.launchdarkly.com
LaunchDarkly | sdk- | <uuid>
Lichess | lip_ lio_ | \w{16,} | lichess.org
Linear | lin_api_ lin_oauth_ | <alnum>{20,} | api.linear.app
Linear | lin_wh_ | <alnum>{20,}
LlamaCloud | llx- | <alnum>{48} | api.cloud.llamaindex.ai
Mailchimp | - | <hex>{32}-us\d{1,2} | *.api.mailchimp.com
MailerSend | mlsn. | <alnum>{30,} | api.mailersend.com
Mailgun | key- | <lower>{32} | api.mailgun.net api.eu.mailgun.net
Mailsac | k_ | <alnum>{36,48} | mailsac.com
Mapbox | sk. tk. | (eyJ[\w+/=-]{20,1024}\.)[\w+/=-]{20,} | api.mapbox.com
MaxMind | - | <alnum>{6}_<alnum>{29}_mmk
Mercado Pago | APP_USR- | \d{8,20}-\d{6}-<hex>{32}-\d{6,12} | api.mercadopago.com
Mercury | mercury_production_ mercury_sandbox_ | \w{32,64}_yrucrem
Mergify | mergify_application_key_ | <url>{40,} | api.mergify.com
Microsoft Teams | webhook.office.com/webhookb2/ outlook.office.com/webhook/ | [A-Za-z0-9-]{36}@[A-Za-z0-9-]{36}/IncomingWebhook/[\w/-]{32,}
Midtrans | Mid-server- SB-Mid-server- | <url>{10,}
MiniMax | sk-api- | <url>{100,} | api.minimax.io
MongoDB Atlas | mdb_sa_sk_ | <url>{32,}
Neon | napi_ | <alnum>{64} | console.neon.tech
Neon | npg_ | <alnum>{12}
Netlify | nfp_ nfc_ nfo_ nfu_ nfb_ | \w{36} | api.netlify.com
New Relic | NRAK- | <alnum>{24,} | api.newrelic.com api.eu.newrelic.com
New Relic | NRII- NRIQ- NRAA- NRRA- | <url>{24,}
New Relic | - | (?:<hex>{32}|eu01xx<hex>{26})<alnum>{4}NRAL
ngrok | - | [23]<alnum>{26}_\d<alnum>{20}
Nightfall | NF- | <alnum>{32} | api.nightfall.ai
Notion | ntn_ | <alnum>{40,} | api.notion.com
Notion | secret_ | <alnum>{43} | api.notion.com
npm | npm_ | <alnum>{20,} | registry.npmjs.org
NuGet | oy2 | <lower>{43} | www.nuget.org api.nuget.org
NVIDIA | nvapi- | <url>{40,} | integrate.api.nvidia.com ai.api.nvidia.com api.ngc.nvidia.com
Octopus Deploy | API- | <upper>{25,32}
OneSignal | os_v2_app_ os_v2_org_ | <alnum>{40,} | api.onesignal.com
Onfido | api_live. api_live_us. api_live_ca. api_sandbox. api_sandbox_us. api_sandbox_ca. | (?:<url>{11}\.)?<url>{20,} | api.eu.onfido.com api.us.onfido.com api.ca.onfido.com
OpenAI | sk-proj- sk-svcacct- sk-admin- | <url>{20,} | api.openai.com
OpenAI and others | sk- | (?:<url>{48,}|<url>{0,32}?<alnum>{20}<url>*)
OpenRouter | sk-or-v1- | <url>{20,} | openrouter.ai
OpenShift | sha256~ | <url>{43}
Paddle | pdl_live_apikey_ | \w{40,} | api.paddle.com
Paddle | pdl_sdbx_apikey_ | \w{40,} | sandbox-api.paddle.com
Paddle | pdl_ntfset_ | [\w+/]{40,}
Pagar.me | ak_live_ ak_test_ | <alnum>{30} | api.pagar.me
PagerDuty | u+ | [\w+-]{18} | api.pagerduty.com
Perplexity | pplx- | <alnum>{40,} | api.perplexity.ai
Persona | persona_production_ persona_sandbox_ | <url>{20,} | api.withpersona.com withpersona.com
Photoroom | sk_pr_ | <alnum>{1,64}_<hex>{40} | image-api.photoroom.com sdk.photoroom.com
Pinecone | pcsk_ | \w{40,} | api.pinecone.io *.pinecone.io
Pinterest | pina_ | <url>{20,} | api.pinterest.com
Pinterest | pinr_ | <url>{20,}
Plaid | access-sandbox- access-development- access-production- | <uuid>
PlanetScale | pscale_tkn_ pscale_oauth_ | [\w.=-]{32,} | api.planetscale.com
PlanetScale | pscale_pw_ | [\w.=-]{32,}
Polar | polar_at_ polar_oat_ polar_pat_ | <url>{20,} | api.polar.sh sandbox-api.polar.sh
Polar | polar_rt_ polar_cs_ polar_whs_ | <url>{32,}
Portainer | ptr_ | [\w+/-]{43}=
PostHog | phx_ | <url>{40,} | us.posthog.com eu.posthog.com app.posthog.com
PostHog | phs_ pha_ phr_ | <alnum>{40,}
Postman | PMAK- | [A-Za-z0-9-]{40,} | api.getpostman.com api.postman.com
Postman | PMAT- | <upper>{26}
Prefect | pnu_ pnb_ | <alnum>{36} | api.prefect.cloud
Proof | prf_ prf_cli_ prf_test_ | <url>{20,}
PubNub | sec-c- | [A-Za-z0-9+/=]{40,}
Pulumi | pul- | <lower>{40} | api.pulumi.com
PyPI | pypi- pypi-AgEIcHlwaS5vcmc | (?:<url>{50,}|AgE<url>{20,}|<url>{0,32}?<alnum>{20}<url>*) | upload.pypi.org
PyPI | pypi-AgENdGVzdC5weXBpLm9yZw | <url>{20,} | test.pypi.org
Rainforest Pay | apikey_ sbx_apikey_ | <hex>{64}
Ramp | ramp_sec_ | <alnum>{32,}
ReadMe | rdme_ | <alnum>{40,} | dash.readme.com api.readme.com
redirect.pizza, RunPod | rpa_ | <alnum>{30,}
Render | rnd_ | <alnum>{28} | api.render.com
Replicate | r8_ | <url>{37} | api.replicate.com
Resend | re_ | <alnum>{8}_<alnum>{24} | api.resend.com
Robinhood | rh-api- | <uuid> | trading.robinhood.com
Rootly | rootly_ | <hex>{64} | api.rootly.com
RubyGems | rubygems_ | <alnum>{40,} | rubygems.org
SaladCloud | salad_cloud_ | <alnum>{1,7}_<alnum>{20,} | api.salad.com
Salesforce | 00 | (<alnum>{13}!)[\w.-]{60,}
Salesforce | AQ AR | <alnum>AQ[\w.]{91}
Salesforce | 5Aep861 5AEP861 | [\w.=]{60,}
Samsara | samsara_api_ | <alnum>{24,} | api.samsara.com api.eu.samsara.com
Sanity | sk | (?:<alnum>{178}|<alnum>{79}) | api.sanity.io *.api.sanity.io
Scalingo | tk-us- | <url>{48,}
Scrapfly | scp-live- scp-test- | <lower>{32}
Segment, Sourcegraph | sgp_ | (?:(?:<hex>{16}|local)_)?<alnum>{40,}
SendGrid | SG. | (?:[\w.=-]{66,}|<url>{20,24}\.<url>{39,}|<url>{0,32}?<alnum>{20}<url>*) | api.sendgrid.com
Sentry | sntrys_ sntryu_ sntrya_ sntryi_ | [\w+/=-]{20,} | sentry.io *.sentry.io
SettleMint | sm_aat_ sm_pat_ sm_sat_ | <alnum>{16,}
Shippo | shippo_live_ shippo_test_ | <hex>{32,} | api.goshippo.com
Shopify | shpat_ shpss_ shpca_ shppa_ shpua_ shptka_ | <alnum>{20,}
Shutterstock | v2/ | <alnum>{388} | api.shutterstock.com
Slack | xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xoxe.xoxb- xoxe.xoxp- | ((?:\d{1,15}-){1,3})?<url>{10,} | slack.com files.slack.com
Slack | xapp- | (\d-<upper>{9,12}-\d{1,15}-)?<url>{20,} | slack.com files.slack.com
Slack | xoxd- | [\w+/=%-]{40,}
Slack | hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ | [\w+/-]{20,}
SonarQube | squ_ sqp_ sqa_ sqb_ | <alnum>{40}
SonarQube Cloud | sqco_ | <alnum>{40,} | sonarcloud.io
Sourcegraph | slk_ sgd_ | <hex>{64} | cody-gateway.sourcegraph.com
Square | EAAA | [B-Za-z0-9_-][\w+=-]{21,59} | connect.squareup.com connect.squareupsandbox.com
Square | sq0atp- | <url>{22,} | connect.squareup.com
Square | sq0csp- sq0csb- sandbox-sq0csp- sandbox-sq0csb- | <url>{40,}
StackHawk | hawk. | <url>{20}\.<url>{20} | api.stackhawk.com
Storyblok | - | <alnum>{22}tt-\d{5,15}-<url>{20} | mapi.storyblok.com
Stripe | sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ | (51<alnum>{15})?(?:<uuid>|[A-Za-z0-9-]{93,}|<alnum>{10,}) | api.stripe.com files.stripe.com
Stripe | pi_ seti_ | (<alnum>{24}_secret_)<alnum>{25,}
Stripe, Svix | whsec_ | [\w+/=-]{20,}
Supabase | sbp_ sbp_v0_ sbp_oauth_ | [a-z0-9_-]{40} | api.supabase.com
Supabase | sb_secret_ | <url>{20,} | *.supabase.co
Tableau | - | (<base64>{22}==:)<alnum>{32}
Tailscale | tskey-api- | <url>{20,} | api.tailscale.com
Tailscale | tskey- tskey-auth- tskey-client- tskey-scim- tskey-webhook- | <url>{20,}
Tavily | tvly- tvly-dev- tvly-prod- | <alnum>{20}<url>* | api.tavily.com
Teamwork | tkn.v1_ | [A-Za-z0-9+/=]{40,} | *.teamwork.com
Telegram | - | (\d{5,16}:)A<url>{34}
Telegram | bot | (\d{5,16}:)A<url>{34}
Telnyx | KEY | <hex>{32}_<alnum>{22} | api.telnyx.com
Thunderstore | tss_ | <url>{20,} | thunderstore.io
Tigris | tsec_ | [\w+-]{40,}
Tines | tines.com/webhook/ | <lower>{32}/<lower>{32}
Together AI | tgp_v1_ | <url>{32,} | api.together.xyz api.together.ai
Trigger.dev | tr_dev_ tr_stg_ tr_prod_ tr_preview_ tr_pat_ | <alnum>{20,}
TruffleHog | thog-key- thog-secret- | <hex>{16,}
Twilio | SK | <hex>{32}
Twitter | AAAAAAAAAAAAAAAAAAAAA | (?:<alnum>{0,100}%[A-Za-z0-9%]{10,}|A[B-Za-z0-9][A-Za-z0-9%]{79,99}) | api.twitter.com api.x.com
Typeform | tfp_ | [\w.=-]{40,} | api.typeform.com
Ubidots | BBFF- BBUS- | <alnum>{30,} | industrial.api.ubidots.com
Unkey | unkey_ | <alnum>{20,} | api.unkey.com api.unkey.dev
UpCloud | ucat_ | <alnum>{24,} | api.upcloud.com
Val Town | vtwn_ | <url>{20,} | api.val.town
Vercel | vcp_ vca_ vci_ | <url>{56,} | api.vercel.com
Vercel | vck_ | <url>{56,} | ai-gateway.vercel.sh
Vercel | vcr_ | <url>{56,}
Vercel | vercel_blob_rw_ | (<alnum>{16}_)<alnum>{20,}
Voiceflow | VF. VF.DM. VF.WS. | <hex>{24}\.<alnum>{16} | general-runtime.voiceflow.com api.voiceflow.com
Voyage AI | pa- | <url>{43} | api.voyageai.com
WakaTime | waka_ | (?:<uuid>|<alnum>{36,}) | api.wakatime.com wakatime.com
Weights & Biases | wandb_v1_ | \w{40,} | api.wandb.ai
Workato | wrka- wrkaus- wrkaeu- wrkajp- wrkasg- wrkaau- wrkail- | eyJ[\w.-]{80,}
xAI | xai- | <url>{70,} | api.x.ai
Xata | xau_ | <alnum>{32,}
Yandex Cloud | AQVN | <url>{35,38}
Yandex Cloud | YC | <url>{38}
Yandex Cloud | t1. | <url>{1,512}={0,2}\.<url>{86}={0,2}
Yandex Cloud | y0_ | <url>{55,}
Zapier | hooks.zapier.com/hooks/catch/ | [A-Za-z0-9/]{12,}
Zoho | 1000. | <hex>{32}\.<hex>{32}
Zuplo | zpka_ | \w{32,}
`;
