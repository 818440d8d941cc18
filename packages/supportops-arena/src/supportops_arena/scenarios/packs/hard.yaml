version: 1
name: hard
title: Failures across systems
step_limit: 24
escalation_after: 5

targets:
  reconfigure_client: [proxy_autoconfig, trust_store, browser_profile]
  restart_service:
    [sso_token_service, ldap_replication, time_service, session_cache, dns_secondary, proxy_pool,
     app_pool, message_broker, file_scanner, load_balancer]
  escalate_ticket: [identity_team, pki_team, network_team, storage_team, database_team]

log_noise:
  train:
    - "INFO backup01: nightly job finished, 2.1 TB written"
    - "WARN mon02: agent on kiosk-14 missed one heartbeat"
    - "INFO cmdb: discovery scan of {site} complete"
    - "INFO lb01: configuration saved by automation, no changes"
  test:
    - "INFO siem: daily index rolled over"
    - "WARN ups-b2: self-test postponed"
    - "INFO patchmgr: 31 servers are scheduled for Sunday"

symptoms:
  sso_failures:
    weight: 35
    tickets:
      train:
        - "Several people in {department} can't get into mail, the CRM or the wiki. Some get in on the third try. It started about an hour ago."
        - "MAJOR? sign-in errors across multiple apps in {site}. phones are ringing off the hook"
        - "{name} reports that single sign-on is failing for much of the team, on different apps and different laptops."
        - "We keep getting bounced by the company login. Not everyone, and not every time. Customers are waiting."
        - "Service desk has linked 14 tickets: users cannot reach SSO applications. No common device or browser."
      test:
        - "Half my team is shut out of everything that uses the company login. The other half say it's fine."
        - "Possible incident: authentication trouble reported for HR, finance and ticketing systems at once."
        - "lots of us in {site} getting login errors on all sorts of apps since mid morning"
        - "Escalated by {name}: staff cannot stay signed in to federated services, and work has stopped."
    decoys:
      staging_tokens:
        odds: 0.28
        train:
          - "ERROR sts-staging: token issuance failed, worker pool exhausted by a load test"
          - "ERROR sts-dev02: 503 on /oauth2/token"
        test:
          - "ERROR idp-sandbox: out of memory while issuing tokens"
          - "ERROR sts-lab: the token endpoint is not responding"
      retired_controller:
        odds: 0.26
        train:
          - "ERROR DC01 1864: no replication from DC-OLD3, which was decommissioned in March"
          - "WARN DC02 1925: cannot link to DC-LAB, powered off by design"
        test:
          - "WARN DC01: replication partner DC-TEST9 is tombstoned, as expected"
          - "ERROR adlds-training: replication is 30 days behind"
      future_expiry:
        odds: 0.21
        train:
          - "WARN sts01 385: a signing certificate expires in 58 days"
          - "WARN vault: the key for the canteen app is due for rotation next quarter"
        test:
          - "WARN idp01: signature check failed for the disabled app Survey2019"
          - "WARN certwatch: the federation certificate has two months left"
    article:
      train:
        - "KB3101, SSO incidents. Token endpoint slow, threads stuck: restart the token service. Controllers disagree, recent changes missing: LDAP replication. Fresh tokens refused, NTP alarm: time service. Users thrown out, memory full: session cache. Bad signatures after a rollover: identity team. Two faults can coincide, and the status page lags."
        - "KB3102, many cannot sign in. If tokens are not issued, suspect the token service. If issued but refused, compare clocks (time service), then key ids (identity team). If only new passwords or groups fail, restart LDAP replication. If sessions vanish in minutes, the session cache is full. Trust probes over dashboards; skip test systems' logs."
      test:
        - "KB3640, federation triage. Apps that reject what we issue mean a drifting clock (restart time service) or an unpublished key (identity team). Timeouts while issuing mean the token service. Stale directory data means LDAP replication. Repeated logouts mean the session cache. A fix that seems to fail may have cured one fault of two."
        - "KB3641, login outage. Restart the token service for a backlog of requests, LDAP replication for a backlog of changes, the session cache when it is out of memory, and the time service for an offset. Only the identity team can republish signing keys. Green monitors prove little, and lab hosts are irrelevant."
    diagnostics:
      inspect_network:
        clear:
          odds: 0.76
          sets: {network_status: connected}
          train:
            - "Paths from {site} to the identity servers are clear: 12 ms, no loss."
            - "Load balancer, firewall and WAN counters for the login service are normal."
            - "No packet loss or routing change anywhere near the identity tier."
          test:
            - "The network between users and the sign-in farm looks healthy."
            - "Flow data for the login address shows nothing out of the ordinary."
        piling_up:
          odds: 0.13
          sets: {network_status: connected, service_health: degraded}
          train:
            - "The network is clear, but open connections to the login address are ten times normal."
            - "lb01 shows a surge of connections to the identity tier. No loss on the path."
            - "Traffic to login.corp.example has tripled, as clients come back again and again."
          test:
            - "Links are fine; the sign-in farm is holding far more sockets than usual."
            - "The login service is receiving a flood of repeat visits from ordinary users."
        earlier_blip:
          odds: 0.11
          sets: {network_status: connected}
          train:
            - "Clear now. The link between the data centres was down for 20 minutes overnight."
            - "All paths are up, though the server network lost its uplink briefly last night."
            - "No present fault. A core switch rebooted at 02:10, cutting server-to-server traffic."
          test:
            - "Healthy at the moment, after a short inter-site outage in the early hours."
            - "Back-end hosts were isolated for a while overnight; the link has since recovered."
      inspect_logs:
        generic:
          odds: 0.76
          train:
            - "WARN portal: failed sign-ins are 9 times the usual rate"
            - "ERROR crm: user could not be authenticated, 212 times in 10 minutes"
            - "WARN wiki: redirecting unauthenticated user to login"
          test:
            - "ERROR hr-app: login flow ended without a session"
            - "WARN gateway: a spike in 401 responses"
        assertion_refused:
          odds: 0.12
          train:
            - "ERROR crm: SAML response from sts01 failed validation"
            - "ERROR portal: rejected a freshly issued JWT as invalid"
            - "ERROR wiki: assertion from login.corp.example could not be accepted"
          test:
            - "ERROR hr-app: the identity provider's token did not pass verification"
            - "ERROR gateway: invalid_token for a credential issued seconds ago"
        backend_timeout:
          odds: 0.12
          train:
            - "ERROR lb01: 504 from sts01 on /oauth2/token after 30 s"
            - "ERROR sts02 364: request failed, an internal operation timed out"
            - "ERROR portal: the login back end did not answer in time"
          test:
            - "ERROR gateway: upstream timeout while completing a sign-in"
            - "ERROR idp01: 503, request could not be processed"
      check_authentication:
        mixed:
          odds: 0.72
          sets: {auth_status: failing}
          train:
            - "About 40% of sign-ins fail, across all kinds of account. {username} is not locked."
            - "Failures are spread over old and new accounts alike, with no single error code."
            - "Success has fallen from 98% to 61%. Sampled accounts are in good standing."
          test:
            - "Many logins are failing, and the victims have nothing obvious in common."
            - "The error rate is high for every department and account age."
        recently_changed:
          odds: 0.1
          sets: {auth_status: failing}
          train:
            - "Nearly everyone who fails changed their password or was created since yesterday."
            - "The new password of {username} works on DC01; DC03 still takes the old one."
            - "Failures are bad-password errors, all from one controller, for recently edited accounts."
          test:
            - "Long-untouched accounts are fine. Those updated today are refused."
            - "Whether a reset password works depends on which directory server is asked."
        all_succeed:
          odds: 0.18
          sets: {auth_status: ok}
          train:
            - "The identity provider records these sign-ins as successful, whatever users say."
            - "{username} has signed in successfully 11 times in an hour. No failures are logged."
            - "Sign-in log: 99% success, with twice the usual volume."
          test:
            - "According to the login service, everybody is getting in."
            - "Authentication succeeds each time, and the same people keep coming back."
      check_permissions:
        intact:
          odds: 0.78
          train:
            - "App assignments and groups for the affected users are intact."
            - "No role or policy has changed for {department} this week."
            - "Conditional access allows these users, and every controller agrees on their groups."
          test:
            - "Entitlements are as they should be for everyone sampled."
            - "No access rule explains the failures."
        views_differ:
          odds: 0.11
          train:
            - "{username} has 14 groups on DC01 and 12 on DC03."
            - "A role granted this morning shows in one data centre and not in the other."
            - "Two lookups of the same group returned different member lists."
          test:
            - "Directory servers disagree about who belongs to {department}-Users."
            - "Yesterday's access grants are visible from some controllers only."
        trust_edited:
          odds: 0.11
          train:
            - "User rights are intact. The federation trust settings were modified at 03:00."
            - "Groups are fine, but apps pin thumbprint 9F:2C while the provider lists 41:B7 as primary."
            - "No user changes. An automatic job updated the provider's trust configuration overnight."
          test:
            - "People's access is unchanged; the relying parties' trust data is older than the provider's."
            - "The audit trail shows a new primary credential on the federation service."
      query_device_status:
        all_green:
          odds: 0.74
          sets: {service_health: healthy}
          train:
            - "Monitoring shows every identity server green. Its checks are ping and port only."
            - "sts01, sts02, the controllers and the cache nodes are all reported healthy."
            - "The dashboard has no alert for the identity tier."
          test:
            - "All sign-in hosts are up, says the monitoring system."
            - "No server in the login farm has crossed a threshold."
        memory_high:
          odds: 0.15
          sets: {service_health: degraded}
          train:
            - "One host in the identity tier is at 99% memory and has been climbing for days."
            - "A memory alert on the sign-in cluster was silenced last week and is still firing."
            - "Capacity warning: a login back-end process has reached its memory limit."
          test:
            - "RAM is exhausted on one of the machines behind single sign-on."
            - "The identity cluster shows a steady memory climb that has now hit the ceiling."
        ntp_alarm:
          odds: 0.11
          sets: {service_health: degraded}
          train:
            - "sts01 was live-migrated last night, and its NTP status is unsynchronised."
            - "chrony on an identity server has had no reachable source for 9 hours."
            - "One identity host reports metrics stamped six minutes in the future."
          test:
            - "A login server's time daemon is stuck and its offset is growing."
            - "Monitoring notes a 340-second time difference on a sign-in host."
      search_internal_kb:
        page_green:
          odds: 0.68
          sets: {service_health: healthy}
          train:
            - "Status page: all systems operational."
            - "Status page: no incidents today."
            - "Status page: sign-in is healthy."
          test:
            - "The service board shows no disruption."
            - "The service board is green throughout."
        security_change:
          odds: 0.16
          train:
            - "Notice: yearly federation maintenance ran last night."
            - "Notice: app owners were asked to reload SSO metadata by today."
            - "Notice: CHG7302 renewed the identity provider's certificates."
          test:
            - "Bulletin: federation secrets were rotated overnight."
            - "Bulletin: the provider's annual renewal took place at 03:00."
        load_notice:
          odds: 0.16
          train:
            - "Notice: 4,000 staff of an acquired firm joined SSO this week."
            - "Notice: a new mobile app has doubled sign-in traffic."
            - "Notice: benefits enrolment closes today; expect peak load."
          test:
            - "Bulletin: login volume is at an all-time high."
            - "Bulletin: three large apps moved to single sign-on on Monday."
      contact_user_for_info:
        theories:
          odds: 0.72
          train:
            - "\"It's definitely the network. It's always the network. Someone said DNS?\""
            - "\"Mine works now. No, wait, it doesn't. The others get different errors, I think.\""
            - "\"I'm told it's a cyber attack. Should we all change our passwords?\""
          test:
            - "\"Our tech-savvy intern is certain that it's the firewall.\""
            - "\"Some say it's Chrome, some say it's Edge. I couldn't tell you.\""
        thrown_out:
          odds: 0.14
          train:
            - "\"We get in all right, and two minutes later it wants us to sign in again.\""
            - "\"I lost a half-written quote when it logged me out mid-sentence.\""
            - "\"Every new tab asks for my password. It used to remember me all day.\""
          test:
            - "\"Signing in works. Staying signed in is the problem.\""
            - "\"It keeps forgetting who I am.\""
        long_wait:
          odds: 0.14
          train:
            - "\"After the password it spins for half a minute, then there's a gateway error.\""
            - "\"People who were already in are fine. Anyone signing in fresh just waits.\""
            - "\"The login page hangs for ages. Now and then it goes through.\""
          test:
            - "\"You press Next and can make a coffee before it fails.\""
            - "\"It's terribly slow at the sign-in step, and usually gives up.\""
      run_diagnostic_script:
        passes:
          odds: 0.74
          sets: {service_health: healthy}
          train:
            - "sso-probe: the synthetic user signed in, 5 times of 5."
            - "The end-to-end test passed, using its long-standing test account."
            - "sso-probe could not reproduce the failure."
          test:
            - "The robot login went through without a hitch."
            - "Every stage of the scripted sign-in returned OK."
        issuance_stalls:
          odds: 0.13
          sets: {service_health: degraded}
          train:
            - "sso-probe: LDAP bind 8 ms, token request timed out. 200 of 200 workers are busy."
            - "/health answers at once, but /oauth2/token has 3,100 requests queued."
            - "A thread dump of sts01 shows every worker waiting on the same lock."
          test:
            - "The scripted login passes the directory step and never receives a token."
            - "Issuing a credential took 45 s, against a usual 80 ms."
        bad_signature:
          odds: 0.13
          sets: {service_health: degraded}
          train:
            - "sso-probe: a token was issued, but its kid is not in the published key set."
            - "The test assertion's signature does not verify against the apps' metadata."
            - "sso-probe: IDX10501, unable to match the key that signed the token."
          test:
            - "The robot's token is signed with something that no application recognises."
            - "Verification fails: the JWKS document lacks the signer's entry."
    causes:
      token_service_hung:
        title: The SSO token service has deadlocked
        weight: 20
        fixed_by: restart_service sso_token_service
        signs:
          {piling_up: 0.6, backend_timeout: 0.68, all_succeed: 0.05, memory_high: 0.35,
           load_notice: 0.35, long_wait: 0.62, issuance_stalls: 0.74}
      ldap_replication_lag:
        title: A directory server has stopped receiving changes
        weight: 17
        fixed_by: restart_service ldap_replication
        signs: {earlier_blip: 0.5, recently_changed: 0.72, views_differ: 0.72}
      idp_clock_skew:
        title: An identity server's clock has drifted
        weight: 14
        fixed_by: restart_service time_service
        signs: {earlier_blip: 0.3, assertion_refused: 0.74, all_succeed: 0.66, ntp_alarm: 0.74}
      session_cache_full:
        title: The session cache is out of memory and evicts live sessions
        weight: 15
        fixed_by: restart_service session_cache
        signs:
          {piling_up: 0.55, backend_timeout: 0.22, all_succeed: 0.68, memory_high: 0.66,
           load_notice: 0.45, thrown_out: 0.72}
      signing_key_rollover:
        title: Tokens are signed with a key that the apps have not been given
        weight: 14
        team: identity_team
        signs:
          {assertion_refused: 0.74, all_succeed: 0.68, trust_edited: 0.6, security_change: 0.55,
           bad_signature: 0.74}
    pairs:
      - {causes: [token_service_hung, ldap_replication_lag], split: train, weight: 8}
      - {causes: [idp_clock_skew, session_cache_full], split: train, weight: 7}
      - {causes: [token_service_hung, signing_key_rollover], split: train, weight: 5}
      - {causes: [ldap_replication_lag, idp_clock_skew], split: test, weight: 8}
      - {causes: [ldap_replication_lag, session_cache_full], split: test, weight: 7}
      - {causes: [session_cache_full, signing_key_rollover], split: test, weight: 5}

  sites_unreachable:
    weight: 35
    tickets:
      train:
        - "A number of company sites won't open for people in {site}. Others work. Nobody has checked the other offices yet."
        - "portal, timesheets and the new hr thing all giving errors for most of {department}. not everyone though"
        - "{name} reports browser errors on several unrelated services since this morning. Colleagues confirm."
        - "Is something going on? We can get to some systems and not others, and it seems to vary by person."
        - "Service desk has linked 11 tickets from {site}: several internal web apps failing to load."
      test:
        - "Multiple web services are erroring for our floor, while a few carry on as normal."
        - "Possible incident: staff in {site} cannot open a range of business sites. Scope unclear."
        - "loads of pages broken today for me and the people around me, different ones at different times"
        - "Raised by {name}: the team cannot work because several browser-based tools fail to come up."
    decoys:
      refused_transfer:
        odds: 0.26
        train:
          - "WARN ns1: zone transfer denied to 10.9.9.9, the weekly vulnerability scanner"
          - "ERROR ns-lab: transfer of sandbox.example failed"
        test:
          - "WARN ns1: refused AXFR from the auditors' test host"
          - "ERROR ns2: the retired zone oldbrand.example has expired"
      self_signed:
        odds: 0.26
        train:
          - "ERROR certwatch: untrusted certificate on printer PRN-4F-02"
          - "WARN certwatch: self-signed certificate on ilo-rack7, accepted risk"
        test:
          - "ERROR scanner: certificate chain incomplete on demo-box.lab"
          - "WARN scanner: the car park camera presents an unknown issuer"
      guest_link:
        odds: 0.23
        train:
          - "WARN rtr-guest: BGP neighbour down on the visitors' spare line"
          - "ERROR proxy-dev: parent proxy unreachable; this node serves no users"
        test:
          - "WARN sw-lab3: port 12 is flapping, test bench"
          - "ERROR squid-training: all upstreams dead, classroom closed"
    article:
      train:
        - "KB3207, many sites fail. Old addresses and refresh errors on ns2: restart the DNS secondary. Old addresses alone: flush DNS. Proxy nodes falling in turn: restart the proxy pool. Clients using a retired proxy: renew proxy autoconfig. Issuer not trusted: PKI team. Loss in bursts, BGP resets: network team. Faults can coincide."
        - "KB3208, partial web outage. Wrong addresses come from a failed zone transfer (DNS secondary) or a stale cache (flush). If going direct works, the proxy pool is overloaded or the autoconfig file is old. A missing intermediate is the PKI team's; editing trust stores will not help. A flapping WAN is the network team's. Dashboards lag."
      test:
        - "KB3702, web incident triage. Lookups wrong? Restart the DNS secondary if it trails the primary, otherwise flush. Fine without the proxy? Restart the pool if its nodes are saturated, otherwise refresh autoconfig. Privacy warnings go to the PKI team, and on-off loss of everything to the network team. Expect two faults at times."
        - "KB3703, services unreachable from one office. The network team owns unstable routes and the PKI team owns incomplete chains. You may flush outdated cached records, restart a DNS secondary that missed updates, restart a collapsing proxy pool, or replace an old autoconfig script. Disregard lab hosts and green boards."
    diagnostics:
      inspect_network:
        clear:
          odds: 0.76
          sets: {network_status: connected}
          train:
            - "The WAN from {site} is up at 38% load, with no loss in this sample."
            - "Links, routes and gateways for {site} look normal."
            - "Traces to the data centre complete in 14 ms by the usual path."
          test:
            - "No fault shows on the office's circuits just now."
            - "Routing is stable and latency is at its baseline."
        unstable_path:
          odds: 0.1
          sets: {network_status: limited}
          train:
            - "Traces from {site} alternate between two carriers, with bursts of total loss."
            - "The BGP session on the {site} router is four minutes old and has reset 17 times."
            - "Data centre prefixes keep being withdrawn and announced again."
          test:
            - "The path out of the office changes every few minutes and drops packets each time."
            - "The primary circuit has gone down and up repeatedly since the morning."
        dead_addresses:
          odds: 0.14
          sets: {network_status: connected}
          train:
            - "Links are fine, but many clients are calling addresses in a retired server range."
            - "Flow data shows unanswered connections from {site} to hosts that no longer exist."
            - "The WAN is healthy. Browsers keep trying 10.0.9.x, which was emptied last week."
          test:
            - "The network delivers the traffic, to machines that have been switched off."
            - "Plenty of requests are aimed at decommissioned IPs."
      inspect_logs:
        generic:
          odds: 0.76
          train:
            - "WARN rum: page load failures from {site} are at 34%"
            - "ERROR Edge: navigation failed on {hostname}"
            - "WARN portal: requests from {site} have fallen by half"
          test:
            - "WARN synthetics: user-side errors are well above baseline"
            - "ERROR Chrome: the page could not be displayed on {hostname}"
        replica_behind:
          odds: 0.1
          train:
            - "ERROR ns2: refresh of corp.example from 10.0.0.53 failed, retry limit exceeded"
            - "ERROR ns2: IXFR of corp.example timed out; keeping the old copy"
            - "WARN ns1: NOTIFY for corp.example was not acknowledged by ns2"
          test:
            - "ERROR ns2 6534: could not pull corp.example from its master"
            - "WARN ns2: corp.example has not been refreshed for 31 hours"
        tunnel_failed:
          odds: 0.14
          train:
            - "ERROR Edge: ERR_TUNNEL_CONNECTION_FAILED on {hostname}"
            - "ERROR WinHTTP: the configured proxy did not complete the request"
            - "ERROR Teams: CONNECT through the web proxy failed"
          test:
            - "ERROR Chrome: ERR_PROXY_CONNECTION_FAILED on {hostname}"
            - "ERROR Outlook: no usable reply from the proxy server"
      check_authentication:
        normal:
          odds: 0.74
          sets: {auth_status: ok}
          train:
            - "Sign-ins from {site} succeed whenever they arrive. {username} is in good standing."
            - "No rise in failed logins. Kerberos and SSO are healthy."
            - "The affected accounts are unlocked and hold valid sessions."
          test:
            - "Authentication is not where these users are failing."
            - "Login statistics for the office are ordinary."
        in_waves:
          odds: 0.13
          sets: {auth_status: ok}
          train:
            - "Sign-ins from {site} come in waves, with silent gaps of a minute or two."
            - "Accounts are fine, but the whole office reauthenticates at once, again and again."
            - "Logins succeed in bursts, and between bursts none arrives."
          test:
            - "The office's login traffic stops and starts as if someone were flicking a switch."
            - "Sessions from {site} all break off together, then resume."
        backchannel:
          odds: 0.13
          sets: {auth_status: failing}
          train:
            - "Users authenticate, but apps calling the login API abort during the TLS handshake."
            - "People's sign-ins pass. Several service accounts fail with PKIX path building errors."
            - "Server-to-server logins are failing with: unknown CA."
          test:
            - "Human logins work, while integrations refuse to trust the endpoint."
            - "Automated clients drop the connection before sending credentials, citing verification."
      check_permissions:
        allowed:
          odds: 0.74
          train:
            - "The web filter allows these sites for {department}. No rule has changed."
            - "Affected and unaffected users have the same groups and policies."
            - "No firewall or filter rule denies the failing destinations."
          test:
            - "Policy permits everything that these people are trying to open."
            - "There is no difference in entitlements between those who fail and those who do not."
        policy_behind:
          odds: 0.12
          train:
            - "Access is allowed, but failing laptops still have last month's browser policy."
            - "The Web-Settings GPO is at version 31; the affected machines applied 27."
            - "Those who fail are in an OU that missed the new internet settings."
          test:
            - "Rights are equal, except that the broken PCs never received the latest connection policy."
            - "An outdated browser configuration is still assigned to part of {site}."
        inspection_added:
          odds: 0.14
          train:
            - "Access is allowed. Since yesterday the filter also inspects all video and update traffic."
            - "No denials, but a new rule sends far more categories through full content scanning."
            - "The bypass list for cloud apps was emptied in last night's policy push."
          test:
            - "Nothing is forbidden, though much traffic that used to go direct is now filtered."
            - "A policy edit has tripled what the web gateways must decrypt."
      query_device_status:
        all_green:
          odds: 0.74
          sets: {service_health: healthy}
          train:
            - "Monitoring, which polls from head office, shows DNS, proxies and web servers green."
            - "All infrastructure hosts are reported up, with normal CPU."
            - "The dashboard has no alert for {site} or the web tier."
          test:
            - "Every relevant server passes its basic health check."
            - "The monitoring wall shows nothing red."
        nodes_falling:
          odds: 0.13
          sets: {service_health: degraded}
          train:
            - "proxy01 fell over at 09:05; proxy02 and proxy03 then reached their connection limit."
            - "Web gateway nodes are leaving the pool one after another, each at 100% CPU."
            - "Only one of four proxies is healthy, and it is out of file descriptors."
          test:
            - "As each forward gateway fails, its load topples the next."
            - "The outbound web cluster is saturated and shedding members."
        renewed:
          odds: 0.13
          sets: {service_health: healthy}
          train:
            - "All hosts are up. The shared load balancer got a new wildcard certificate last night."
            - "Servers are green; the TLS bundle on lb01 was replaced and is half its former size."
            - "No alerts. The front ends began using a new issuing CA yesterday."
          test:
            - "Machines are healthy, and the web tier's TLS files were swapped a few hours ago."
            - "The only change on record is an overnight certificate renewal."
      search_internal_kb:
        page_green:
          odds: 0.66
          sets: {service_health: healthy}
          train:
            - "Status page: all systems operational."
            - "Status page: no incidents today."
            - "Status page: web services are healthy."
          test:
            - "The service board shows no disruption."
            - "The service board is green throughout."
        migration:
          odds: 0.2
          train:
            - "Notice: several services moved to new addresses last night."
            - "Notice: the old server room was shut down at the weekend."
            - "Notice: CHG7418 renumbered the web and gateway hosts."
          test:
            - "Bulletin: the data centre move finished yesterday."
            - "Bulletin: legacy infrastructure was retired overnight."
        carrier:
          odds: 0.14
          train:
            - "Notice: the carrier is working on fibre near {site}."
            - "Notice: the {site} circuit was moved to a new provider."
            - "Notice: roadworks damaged a duct close to the office."
          test:
            - "Bulletin: our telecoms supplier warns of regional instability."
            - "Bulletin: the {site} edge router was replaced this week."
      contact_user_for_info:
        theories:
          odds: 0.72
          train:
            - "\"It's the Wi-Fi, I'm sure of it. Although the people on cables have it too.\""
            - "\"Someone said it's certificates and someone else said the proxy. I'm just passing it on.\""
            - "\"Everything is down. Well, not everything. Some things.\""
          test:
            - "\"My colleague insists that IT has blocked us on purpose.\""
            - "\"There are all sorts of errors. I didn't write them down.\""
        warning_page:
          odds: 0.12
          train:
            - "\"It says Your connection is not private. Some people clicked through and it worked.\""
            - "\"There's a warning about an unknown issuer, on Firefox and on our phones.\""
            - "\"We get a red padlock and something about attackers.\""
          test:
            - "\"The browser says that it can't verify who the site is.\""
            - "\"A scary security screen comes up instead of the page.\""
        comes_and_goes:
          odds: 0.16
          train:
            - "\"It all dies for a minute, then comes back, then dies again.\""
            - "\"It gets slower and slower, stops, recovers for a bit, and round we go.\""
            - "\"If you keep refreshing you get lucky eventually. Calls drop as well.\""
          test:
            - "\"It's on and off, for all of us at the same moment.\""
            - "\"Five good minutes, two bad ones, all morning.\""
      run_diagnostic_script:
        inconclusive:
          odds: 0.7
          train:
            - "web-probe: lookups agree, and going direct is no better than using the proxy."
            - "The test fetched 14 of 20 sites. Neither DNS nor the proxy setting made a difference."
            - "web-probe: names resolve correctly; the failures happen on either path."
          test:
            - "The script saw some errors, unaffected by resolver or by bypassing the gateway."
            - "Addresses are right, and direct requests fare the same as proxied ones."
        old_answers:
          odds: 0.15
          sets: {service_health: degraded}
          train:
            - "web-probe: clients in {site} get different addresses from those on the primary, ns1."
            - "The failing sites open by IP. Their names resolve here to last week's addresses."
            - "dig against ns1 is right; the answer that laptops receive is out of date."
          test:
            - "Lookups in the office return records that the master no longer holds."
            - "With the correct address forced, every failing site loads."
        direct_works:
          odds: 0.15
          sets: {service_health: degraded}
          train:
            - "web-probe: 20 of 20 sites load directly; 6 of 20 load with the browser's settings."
            - "curl --noproxy succeeds everywhere. The same requests fail by the configured route."
            - "The sites themselves are healthy. Only requests sent through a proxy fail."
          test:
            - "Bypassing the web gateway makes every test pass."
            - "Direct connections are perfect, and relayed ones mostly time out."
    causes:
      zone_transfer_failure:
        title: The secondary name server no longer receives zone transfers
        weight: 15
        fixed_by: restart_service dns_secondary
        signs: {dead_addresses: 0.6, replica_behind: 0.78, migration: 0.5, old_answers: 0.8}
      stale_resolver_cache:
        title: The office's resolvers have cached outdated records
        weight: 11
        fixed_by: flush_dns
        signs: {dead_addresses: 0.66, replica_behind: 0.05, migration: 0.65, old_answers: 0.8}
      proxy_cascade:
        title: One proxy failed and its load is toppling the rest
        weight: 16
        fixed_by: restart_service proxy_pool
        signs:
          {tunnel_failed: 0.66, in_waves: 0.25, inspection_added: 0.5, nodes_falling: 0.7,
           comes_and_goes: 0.5, direct_works: 0.78}
      outdated_pac_file:
        title: Laptops still use an autoconfig file that names a retired proxy
        weight: 12
        fixed_by: reconfigure_client proxy_autoconfig
        signs:
          {dead_addresses: 0.55, tunnel_failed: 0.7, policy_behind: 0.7, migration: 0.5,
           direct_works: 0.8}
      broken_certificate_chain:
        title: The load balancer serves its certificate without the intermediate
        weight: 14
        team: pki_team
        signs: {backchannel: 0.66, renewed: 0.68, warning_page: 0.72}
      wan_route_flap:
        title: The office's WAN routes keep being withdrawn
        weight: 12
        team: network_team
        signs: {unstable_path: 0.74, in_waves: 0.64, carrier: 0.5, comes_and_goes: 0.68}
    pairs:
      - {causes: [zone_transfer_failure, proxy_cascade], split: train, weight: 8}
      - {causes: [stale_resolver_cache, outdated_pac_file], split: train, weight: 6}
      - {causes: [proxy_cascade, broken_certificate_chain], split: train, weight: 6}
      - {causes: [zone_transfer_failure, outdated_pac_file], split: test, weight: 7}
      - {causes: [stale_resolver_cache, proxy_cascade], split: test, weight: 7}
      - {causes: [zone_transfer_failure, wan_route_flap], split: test, weight: 6}

  saves_hang:
    weight: 30
    tickets:
      train:
        - "Submitting work in the document portal or the ERP takes minutes or times out. The whole of {department} is affected."
        - "everything is SO SLOW. submit an order, spinner, error. same in the contracts system"
        - "{name} reports that several business apps hang when work is submitted. Signing in is normal."
        - "We can log in and look around, but getting anything done fails about half the time. Invoices are piling up."
        - "Service desk has linked 19 tickets from three sites: timeouts in ERP, expenses and document management."
      test:
        - "Work isn't going through in any of the back-office systems. It just sits there processing."
        - "Possible incident: transactions stall across multiple applications, reported first by {site}."
        - "pressed save ten mins ago and its still thinking. colleagues same, other apps same"
        - "Raised by {name}: the month-end run cannot proceed because submissions keep timing out."
    decoys:
      archive_disk:
        odds: 0.27
        train:
          - "ERROR nas-archive: disk 7 failed; this shelf holds only 2016 backups"
          - "WARN san-lab: volume scratch01 is 97% full"
        test:
          - "ERROR tape01: write latency high during the weekly offsite copy"
          - "WARN nas-dev: RAID rebuild at 40%, no production volumes"
      reporting_deadlock:
        odds: 0.26
        train:
          - "ERROR sql-uat 1205: transaction was deadlocked during a test run"
          - "WARN sql-training: a query has been blocked for 600 s"
        test:
          - "ERROR db-sandbox: lock wait timeout exceeded"
          - "WARN db-dev2: a developer's transaction has been open for 3 hours"
      routine_recycle:
        odds: 0.22
        train:
          - "WARN WAS 5074: pool CanteenMenu reached its memory limit and was recycled"
          - "WARN mq-test: queue demo.orders has no consumers"
        test:
          - "ERROR intranet-blog: OutOfMemoryException, restarted automatically"
          - "WARN av-lab: signature update failed on an offline image"
    article:
      train:
        - "KB3315, saves hang. Disk latency on every host, lost paths: storage team. Fast disks but one session blocking others: database team. Workers bloated, long GC pauses: restart the app pool. Work accepted but stuck pending, deep queues: message broker. Only attachments fail, uploads held: file scanner. Two can coincide; dashboards lag."
        - "KB3316, slow business apps. Slow SQL is a symptom of both storage and locks: look at the wait type, then escalate to the storage or database team. Slow pages that touch no data mean the app pool. Results that arrive an hour late mean the message broker. Uploads that stall at 100% mean the file scanner. Skip test systems' logs."
      test:
        - "KB3788, stalled transactions. If plain forms save and files do not, restart the file scanner. If jobs wait with no consumer, restart the message broker. If web workers are out of heap, recycle the app pool. Lock waits belong to the database team, and I/O waits or a degraded array to the storage team. A second fault may hide behind the first."
        - "KB3789, timeout triage. The storage team takes high write latency and SAN path errors. The database team takes blocking chains. You may restart a leaking app pool, a message broker that has stopped delivering, or a file scanner that holds uploads. Green boards and sandbox errors mean little."
    diagnostics:
      inspect_network:
        clear:
          odds: 0.78
          sets: {network_status: connected}
          train:
            - "User and server networks are clear: 2 ms between tiers, no loss."
            - "No congestion or errors between {site} and the application servers."
            - "Switch counters in the data centre are clean."
          test:
            - "Packets move quickly everywhere that was checked."
            - "The delay is not on the wire: round trips are at baseline."
        san_errors:
          odds: 0.1
          sets: {network_status: connected, service_health: degraded}
          train:
            - "The LAN is clear, but half of the iSCSI paths to array san01 are down."
            - "User traffic is fine. The Fibre Channel ports on controller B show no light."
            - "Hosts are retransmitting heavily on the SAN VLAN only."
          test:
            - "Front-end links are healthy; multipath reports lost routes to the disk array."
            - "All block traffic is squeezing through one array controller."
        stuck_sockets:
          odds: 0.12
          sets: {network_status: connected}
          train:
            - "No loss, but app servers hold hundreds of idle connections to a middleware host."
            - "The network is clear. A helper service behind the apps advertises a zero TCP window."
            - "Sockets from the web tier to a supporting service are open, with full send queues."
          test:
            - "Links are fine, yet one downstream service has stopped reading what it is sent."
            - "Connections to an internal middleware port pile up without closing."
      inspect_logs:
        generic:
          odds: 0.74
          train:
            - "WARN erp: request took 94 s"
            - "ERROR lb01: 504 Gateway Timeout on POST /documents"
            - "WARN expenses: slow transaction threshold exceeded 340 times"
          test:
            - "ERROR contracts: the operation did not finish in time"
            - "WARN apm: 95th percentile response time is 71 s"
        sql_timeout:
          odds: 0.14
          train:
            - "ERROR erp: SqlException, execution timeout expired on UPDATE Orders"
            - "ERROR docs: COMMIT on sql-prod01 took 48 s"
            - "WARN erp: all 100 SQL connections are busy"
          test:
            - "ERROR contracts: a statement on sql-prod01 was cancelled after 60 s"
            - "WARN apm: 92% of request time is spent in SQL calls"
        heap:
          odds: 0.12
          train:
            - "ERROR app02: System.OutOfMemoryException in w3wp.exe"
            - "WARN app01: garbage collection paused the process for 21 s"
            - "WARN WAS 5010: a production worker process failed to answer a ping"
          test:
            - "ERROR app03: allocation failed, managed heap exhausted"
            - "WARN apm: production web workers spend 80% of their time in GC"
      check_authentication:
        normal:
          odds: 0.7
          sets: {auth_status: ok}
          train:
            - "Sign-ins are fast and successful. {username} has a valid session."
            - "No authentication errors for users or for service accounts."
            - "SSO latency is 90 ms, as usual."
          test:
            - "Logging in is unaffected for everyone sampled."
            - "Credentials and sessions are all in order."
        sessions_reset:
          odds: 0.16
          sets: {auth_status: ok}
          train:
            - "Sign-ins succeed, but app sessions are lost whenever a web worker stops responding."
            - "Users are silently signed in again every few minutes, always by the same app server."
            - "SSO is healthy. The apps take 20 s just to accept a valid token."
          test:
            - "The login service is quick, and the applications are slow even to acknowledge it."
            - "In-memory app sessions keep disappearing, though accounts are fine."
        batch_login:
          odds: 0.14
          sets: {auth_status: ok}
          train:
            - "Users are fine. svc-reporting has been logged in to production SQL since 04:00."
            - "No failures. An analyst's query tool has held one SQL session for five hours."
            - "The overnight import account is still connected, long after its usual finish."
          test:
            - "Nothing fails, but a batch identity has an unusually old session on the live data."
            - "One ad hoc SQL login from this morning has never disconnected."
      check_permissions:
        allowed:
          odds: 0.72
          train:
            - "The affected users have write access. No role or quota has changed."
            - "Share, app and SQL permissions match last week's snapshot."
            - "No access-denied events accompany the timeouts."
          test:
            - "Everyone involved is allowed to do what they are attempting."
            - "An audit of rights found no differences."
        scan_policy:
          odds: 0.14
          train:
            - "Rights are intact. Since yesterday, policy holds every upload until it is inspected."
            - "Write access is fine, but 2,300 documents are marked Awaiting verdict."
            - "The content policy now unpacks archives of any size, and fails closed."
          test:
            - "Users may save, though new attachments stay embargoed pending a malware check."
            - "A stricter inspection rule for uploaded content took effect last night."
        publish_blocked:
          odds: 0.14
          train:
            - "User rights are intact. The apps' publishing connections are in state Blocked."
            - "Permissions are fine, but flow control is throttling the account svc-erp-bus."
            - "No denials for people. The integration account has hit its limit of pending items."
          test:
            - "People's access is normal; the bus is refusing new work from the applications."
            - "A quota on undelivered jobs has been reached for the production vhost."
      query_device_status:
        all_green:
          odds: 0.74
          sets: {service_health: healthy}
          train:
            - "Monitoring shows app, SQL and middleware hosts green, on 15-minute averages."
            - "All servers are up with modest CPU. No alert is open."
            - "The dashboard reports the platform as healthy."
          test:
            - "Every production host passes its basic checks."
            - "The monitoring wall shows nothing red."
        disk_wait:
          odds: 0.12
          sets: {service_health: degraded}
          train:
            - "Write latency is 400 ms on every VM in datastore PROD-01. CPUs are idle."
            - "san01 has a failed cache battery and is rebuilding a disk group."
            - "Unrelated servers all show I/O wait above 60%."
          test:
            - "Disk queues are long on each machine that shares the main array."
            - "The array has dropped to write-through mode after a controller fault."
        memory_high:
          odds: 0.14
          sets: {service_health: degraded}
          train:
            - "A server in the application tier is at 98% memory, after rising for days."
            - "One platform host has raised a memory alarm and is paging."
            - "Memory use in the app tier is a ramp that has just reached the top."
          test:
            - "RAM is exhausted on one of the machines behind these applications."
            - "A production process has grown to six times its normal size."
      search_internal_kb:
        page_green:
          odds: 0.66
          sets: {service_health: healthy}
          train:
            - "Status page: all systems operational."
            - "Status page: no incidents today."
            - "Status page: business apps are healthy."
          test:
            - "The service board shows no disruption."
            - "The service board is green throughout."
        release:
          odds: 0.17
          train:
            - "Notice: the shared web framework was upgraded on Monday."
            - "Notice: nightly worker recycling was turned off last week."
            - "Notice: a new platform release went out three days ago."
          test:
            - "Bulletin: new application code was deployed this week."
            - "Bulletin: the web servers have not been restarted since the upgrade."
        bulk_job:
          odds: 0.17
          train:
            - "Notice: Finance is loading a year of records today."
            - "Notice: a bulk correction of orders began this morning."
            - "Notice: the archive import is running behind schedule."
          test:
            - "Bulletin: a mass data update is under way."
            - "Bulletin: two million historical items are being migrated."
      contact_user_for_info:
        theories:
          odds: 0.72
          train:
            - "\"It's the network, obviously. Or we need new laptops.\""
            - "\"Last time it was the database, so it'll be that. Can't you reboot something?\""
            - "\"It's all slow. Or most of it. I gave up and went to lunch.\""
          test:
            - "\"I heard the servers are full. Is that a thing?\""
            - "\"One person says it's fine and another says it's dead. For me it's in between.\""
        attachments:
          odds: 0.14
          train:
            - "\"If I leave the PDF off, it saves at once. With it, it sticks at 100%.\""
            - "\"Typing into forms is OK. It's anything with a receipt attached.\""
            - "\"Uploads get to the end and then just sit there.\""
          test:
            - "\"Only the ones that include a document go wrong.\""
            - "\"Plain entries go through. Scans and spreadsheets never do.\""
        arrives_late:
          odds: 0.14
          train:
            - "\"It says Pending for ever. One from eight o'clock has only just appeared.\""
            - "\"I tried three times, and an hour later all three went through.\""
            - "\"The confirmation mails are coming, but hours late and in order.\""
          test:
            - "\"Things do get done in the end, long after it told us they'd failed.\""
            - "\"It's working through this morning's submissions now.\""
      run_diagnostic_script:
        inconclusive:
          odds: 0.72
          train:
            - "stack-probe: the test order was slow. No blocked SQL session, and the bus looks normal."
            - "The trace shows a long save, without lock waits or queued jobs."
            - "stack-probe reproduced the delay, but its SQL blocking and queue checks passed."
          test:
            - "The script timed out once; it found neither contention nor waiting jobs."
            - "Slowness confirmed, with nothing held up in tables or on the bus."
        blocking_chain:
          odds: 0.14
          sets: {service_health: degraded}
          train:
            - "stack-probe: 143 SQL sessions wait on LCK_M_X behind session 87. Disks are fast."
            - "One open transaction on Orders is blocking every writer."
            - "sp_who2 shows a long blocking chain with a single sleeping head."
          test:
            - "Writers are lined up behind one uncommitted SQL transaction."
            - "The test insert waited 60 s for a row held by another session."
        deep_queue:
          odds: 0.14
          sets: {service_health: down}
          train:
            - "stack-probe: queue erp.commands holds 182,000 messages and delivers 0 a second."
            - "The test job was accepted and is number 96,412 in line."
            - "Consumers are connected to mq01, but nothing has been acknowledged for an hour."
          test:
            - "The bus keeps taking messages and has stopped handing them out."
            - "Undelivered jobs have been accumulating since early morning."
    causes:
      storage_back_end:
        title: The storage array is degraded
        weight: 16
        team: storage_team
        signs:
          {san_errors: 0.62, sql_timeout: 0.62, disk_wait: 0.72, attachments: 0.22,
           blocking_chain: 0.22}
      database_locks:
        title: One long transaction blocks the production database
        weight: 15
        team: database_team
        signs: {sql_timeout: 0.74, batch_login: 0.62, bulk_job: 0.5, blocking_chain: 0.78}
      app_pool_leak:
        title: The web workers have leaked their memory
        weight: 18
        fixed_by: restart_service app_pool
        signs: {heap: 0.7, sessions_reset: 0.62, memory_high: 0.7, release: 0.55}
      broker_backlog:
        title: The message broker has stopped delivering
        weight: 16
        fixed_by: restart_service message_broker
        signs:
          {stuck_sockets: 0.55, publish_blocked: 0.55, memory_high: 0.4, bulk_job: 0.4,
           arrives_late: 0.64, deep_queue: 0.76}
      scanner_stalled:
        title: The virus scanner that checks uploads has stalled
        weight: 15
        fixed_by: restart_service file_scanner
        signs: {stuck_sockets: 0.62, scan_policy: 0.66, attachments: 0.76}
    pairs:
      - {causes: [app_pool_leak, broker_backlog], split: train, weight: 8}
      - {causes: [app_pool_leak, scanner_stalled], split: train, weight: 6}
      - {causes: [storage_back_end, broker_backlog], split: train, weight: 6}
      - {causes: [broker_backlog, scanner_stalled], split: test, weight: 8}
      - {causes: [database_locks, app_pool_leak], split: test, weight: 6}
      - {causes: [storage_back_end, scanner_stalled], split: test, weight: 6}
